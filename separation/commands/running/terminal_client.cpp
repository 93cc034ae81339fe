#include "separation/commands/running/terminal_client.hpp"

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>

#include "common/platform/platform.hpp"
#include "separation/commands/reports/progress_bar.hpp"

namespace mws {

namespace {

using Clock = std::chrono::steady_clock;

constexpr double default_checkpoint_interval = 60;

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

class TerminalClient final : public Client {
public:
    explicit TerminalClient(const ClientOptions& options)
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

    void defer_stops() override { platform::defer_stop_signals(); }
    bool must_stop() override { return platform::stop_signal() != 0; }
    bool checkpoint_due() override { return seconds_since(last_checkpoint_) >= interval_; }
    void checkpoint_done() override { last_checkpoint_ = Clock::now(); }

    int finish(int status) override { return status; }
    int finish_stopped() override { return 128 + platform::stop_signal(); }

private:
    Assignment assignment_;
    ProgressBar bar_;
    double interval_;
    Clock::time_point last_checkpoint_ = Clock::now();
};

}  // namespace

std::unique_ptr<Client> make_terminal_client(const ClientOptions& options) {
    return std::make_unique<TerminalClient>(options);
}

}  // namespace mws
