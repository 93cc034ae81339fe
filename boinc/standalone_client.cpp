#include "boinc/standalone_client.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace mws {

namespace {

using Clock = std::chrono::steady_clock;

constexpr double default_checkpoint_interval = 60;
constexpr double seconds_before_bar = 0.5;
constexpr double seconds_between_redraws = 0.1;
constexpr std::size_t bar_cells = 24;
constexpr const char* erase_line = "\r\033[K";

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a handler can reach no other
volatile std::sig_atomic_t stop_signal = 0;

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

class ProgressBar {
public:
    ~ProgressBar() { erase(); }

    void show(double fraction, std::string_view note) {
        first_fraction_ = std::min(first_fraction_, fraction);
        if (fraction >= 1) {
            erase();
        } else if (on_terminal_ && seconds_since(start_) > seconds_before_bar &&
                   seconds_since(last_drawn_) > seconds_between_redraws) {
            draw(fraction, note);
        }
    }

    void erase() {
        if (visible_) {
            std::fputs(erase_line, stderr);
            visible_ = false;
        }
    }

private:
    void draw(double fraction, std::string_view note) {
        const std::string filled(static_cast<std::size_t>(fraction * bar_cells), '#');
        std::string line = fmt::format("[{:.<{}}] {:3}%", filled, bar_cells, int(100 * fraction));
        if (fraction > first_fraction_) {
            const auto left = static_cast<long long>(seconds_since(start_) * (1 - fraction) /
                                                     (fraction - first_fraction_));
            line += fmt::format("  {}:{:02} left", left / 60, left % 60);
        }
        line += fmt::format("  {}", note);
        // A line that wraps could not be erased.
        if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
            line.resize(std::min<std::size_t>(line.size(), size.ws_col - 1));
        }
        std::fputs((erase_line + line + "\r").c_str(), stderr);
        visible_ = true;
        last_drawn_ = Clock::now();
    }

    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    bool visible_ = false;
    /// Above 0 in a resumed run.
    double first_fraction_ = 1;
    Clock::time_point start_ = Clock::now();
    Clock::time_point last_drawn_ = start_;
};

class StandaloneClient final : public Client {
public:
    explicit StandaloneClient(const ClientOptions& options)
        : interval_(options.checkpoint_interval.value_or(default_checkpoint_interval)) {}

    [[nodiscard]] const Assignment& assignment() const override { return assignment_; }

    [[nodiscard]] std::filesystem::path resolve(const std::string& name) const override {
        return name;
    }

    void report_progress(double fraction, std::string_view note) override {
        bar_.show(fraction, note);
    }

    void print(std::string_view text) override {
        bar_.erase();
        std::fwrite(text.data(), 1, text.size(), stderr);
    }

    void print_once(std::string_view text) override {
        bar_.erase();
        // A terminal that has gone is no reason to give up the files that the run still writes.
        if (std::fwrite(text.data(), 1, text.size(), stderr) != text.size() && errno == ENOSPC) {
            throw std::system_error(ENOSPC, std::generic_category(), "cannot write to stderr");
        }
    }

    void defer_stops() override {
        struct sigaction action {};
        action.sa_handler = [](int number) { stop_signal = number; };
        action.sa_flags = SA_RESTART;
        sigaction(SIGINT, &action, nullptr);
        sigaction(SIGTERM, &action, nullptr);
    }

    bool must_stop() override { return stop_signal != 0; }
    bool checkpoint_due() override { return seconds_since(last_checkpoint_) >= interval_; }
    void checkpoint_done() override { last_checkpoint_ = Clock::now(); }

    int finish(int status) override { return status; }
    int finish_stopped() override { return 128 + stop_signal; }

private:
    Assignment assignment_;
    ProgressBar bar_;
    double interval_;
    Clock::time_point last_checkpoint_ = Clock::now();
};

}  // namespace

std::unique_ptr<Client> make_standalone_client(const ClientOptions& options) {
    return std::make_unique<StandaloneClient>(options);
}

}  // namespace mws
