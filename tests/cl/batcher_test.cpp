#include "cl/batcher.hpp"

#include <gmock/gmock.h>

#include <future>
#include <stdexcept>
#include <thread>

namespace mws::cl {
namespace {

using ::testing::ElementsAre;
using Numbers = std::vector<int>;

class Batches : public ::testing::Test {
protected:
    /// The first batch lasts until three threads have called.
    Numbers doubled(const Numbers& numbers) {
        return batcher.run(this, numbers, [&](std::span<const int> all) {
            sizes.push_back(all.size());
            if (sizes.size() == 1) {
                begun.set_value();
                while (batcher.callers() < 3) {
                    std::this_thread::yield();
                }
            }
            if (sizes.size() == failing) {
                throw std::runtime_error("the device is lost");
            }
            Numbers made;
            std::ranges::transform(all, std::back_inserter(made), [](int one) { return 2 * one; });
            return made;
        });
    }

    std::array<std::future<Numbers>, 3> three_callers() {
        const auto call = [&](Numbers numbers) {
            return std::async(std::launch::async,
                              [this, numbers = std::move(numbers)] { return doubled(numbers); });
        };
        std::future<Numbers> first = call({1});
        begun.get_future().wait();
        return {std::move(first), call({2, 3}), call({4})};
    }

    Batcher<int, int> batcher;
    std::promise<void> begun;
    std::vector<std::size_t> sizes;
    std::size_t failing = 0;
};

TEST_F(Batches, ThoseThatWaitedGoTogether) {
    auto calls = three_callers();
    EXPECT_THAT(calls[0].get(), ElementsAre(2));
    EXPECT_THAT(calls[1].get(), ElementsAre(4, 6));
    EXPECT_THAT(calls[2].get(), ElementsAre(8));
    EXPECT_THAT(sizes, ElementsAre(1, 3));
}

TEST_F(Batches, AFailureLeavesTheOthersTheirTurn) {
    failing = 1;
    auto calls = three_callers();
    EXPECT_THROW(calls[0].get(), std::runtime_error);
    EXPECT_THAT(calls[1].get(), ElementsAre(4, 6));
    EXPECT_THAT(calls[2].get(), ElementsAre(8));
    EXPECT_EQ(batcher.callers(), 0);
}

TEST_F(Batches, OtherWorkDoesNotWait) {
    const Numbers one{1};
    const Numbers found = batcher.run(
        this, one, [&](auto) { return batcher.run(&one, one, [](auto) { return Numbers{7}; }); });
    EXPECT_THAT(found, ElementsAre(7));
}

}  // namespace
}  // namespace mws::cl
