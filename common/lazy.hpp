#pragma once

#include <atomic>
#include <memory>

namespace mws {

/// A value that is made on first use. Threads may race to make it, since all make the same.
template <class Value>
class Lazy {
public:
    Lazy() = default;
    ~Lazy() { delete value_.load(); }
    Lazy(const Lazy&) = delete;
    Lazy& operator=(const Lazy&) = delete;

    template <class Make>
    const Value& get(Make make) const {
        const Value* known = value_.load(std::memory_order_acquire);
        if (known != nullptr) {
            return *known;
        }
        std::unique_ptr<const Value> made(new Value(make()));
        return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
    }

private:
    mutable std::atomic<const Value*> value_ = nullptr;
};

}  // namespace mws
