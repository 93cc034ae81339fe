#pragma once

#include <chrono>
#include <string_view>

namespace mws {

/// On stderr, if that is a terminal, once a run has lasted half a second.
class ProgressBar {
public:
    ProgressBar();
    ~ProgressBar() { erase(); }

    void show(double fraction, std::string_view note);
    void erase();

private:
    void draw(double fraction, std::string_view note, std::chrono::duration<double> elapsed);

    bool on_terminal_;
    bool visible_ = false;
    /// Above 0 in a resumed run.
    double first_fraction_ = 1;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point next_drawing_;
};

}  // namespace mws
