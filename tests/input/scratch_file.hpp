#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "common/error.hpp"

namespace mws::testing_input {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Gives each test a file to fill, and collects the warnings.
class ReaderTest : public ::testing::Test {
protected:
    void TearDown() override { std::filesystem::remove(path_); }

    const std::filesystem::path& saved(const std::string& text) {
        std::ofstream(path_, std::ios::binary) << text;
        return path_;
    }

    /// The message of the InputError that `read` throws, after the file's name.
    std::string refusal(const std::function<void()>& read) {
        try {
            read();
        } catch (const InputError& error) {
            const std::string message = error.what();
            EXPECT_THAT(message, ::testing::StartsWith(path_.string()));
            return message.substr(path_.string().size());
        }
        return "accepted";
    }

    std::vector<std::string> warnings;
    Warn warn = [this](const std::string& message) { warnings.push_back(message); };
    std::mt19937_64 random{20};

    double uniform(double min, double max) {
        return std::uniform_real_distribution(min, max)(random);
    }

    /// `text` with a few bytes changed, removed or repeated.
    std::string damaged(std::string text) {
        for (std::size_t edits = 1 + random() % 3; edits > 0; --edits) {
            const std::size_t at = random() % text.size();
            const std::string_view marks = ",;:\"#\n\r\t -e.9{}[]=";
            switch (random() % 4) {
                case 0:
                    text[at] = static_cast<char>(random());
                    break;
                case 1:
                    text[at] = marks[random() % marks.size()];
                    break;
                case 2:
                    text.erase(at, random() % 10);
                    break;
                default:
                    text.insert(at, text.substr(at, random() % 40));
            }
        }
        return text;
    }

private:
    std::filesystem::path path_ =
        std::filesystem::temp_directory_path() / ("mws-input-" + std::to_string(getpid()));
};

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
    EXPECT_THAT(text, HasSubstr(std::string(from)));
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
    return text;
}

inline std::string synthetic(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(MWS_SOURCE_DIR "/data/synthetic/" + name).rdbuf();
    return text.str();
}

}  // namespace mws::testing_input
