#include "il/generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <vector>

#include "il/assembler.hpp"
#include "kernels/density.hpp"

namespace mws::il {
namespace {

/// Added to a squared radius, so that it is within a float's range on the Galaxy's axis too.
constexpr double least_square = 1e-36;

using Record = std::array<Real, 4>;

/// A stream's coordinate along one ray.
struct Linear {
    Real slope;
    Real at_sun;
};

class Generator {
public:
    Generator(const Shape& shape, const Binding& binding) : shape_(shape), binding_(binding) {}

    Assembler write() && {
        load_ray();
        load_constants();
        sum_nodes();
        store_sums();
        return std::move(out_);
    }

private:
    static std::string argument(unsigned slot) { return fmt::format("cb1[{}].x", slot); }

    void advance(const std::string& word, std::uint32_t step) {
        out_.emit("iadd", {word + "___", word, out_.integer(step)});
    }

    /// Loads two doubles, and moves the address past them.
    std::array<Real, 2> load_slot(const std::string& address) {
        const std::string name = out_.new_register();
        out_.emit(fmt::format("uav_raw_load_id({})", binding_.uav), {name, address});
        advance(address, 2 * sizeof(double));
        return {{{name, false}, {name, true}}};
    }

    Record load_record(const std::string& address) {
        const auto [first, second] = load_slot(address);
        const auto [third, fourth] = load_slot(address);
        return {first, second, third, fourth};
    }

    std::string element_address(unsigned slot, std::size_t bytes) {
        return out_.word("iadd",
                         {out_.word("umul", {index_, out_.integer(bytes)}), argument(slot)});
    }

    void load_ray() {
        out_.line("; this work item's ray");
        index_ = out_.word(
            "iadd", {out_.word("iadd", {"vAbsTid.x", "cb0[6].x"}), argument(binding_.first_ray)});
        ray_ = load_record(element_address(binding_.rays, sizeof(Ray)));
        table_ = out_.word("iadd", {ray_[3].name + ".z", argument(binding_.tables)});
        nodes_ = ray_[3].name + ".w";
    }

    Linear load_coordinate() {
        const Record coordinate = load_record(table_);
        Real slope = out_.mul(coordinate[0], ray_[0]);
        slope = out_.mad(coordinate[1], ray_[1], slope);
        return {out_.mad(coordinate[2], ray_[2], slope), coordinate[3]};
    }

    void load_constants() {
        out_.line("; the components' constants");
        if (shape_.halo) {
            halo_ = load_record(table_);
        }
        for (std::size_t stream = 0; stream < shape_.streams; ++stream) {
            streams_.push_back({load_coordinate(), load_coordinate()});
        }
        for (std::size_t component = 0; component < shape_.components(); ++component) {
            sums_.push_back({out_.new_register()});
            out_.emit("mov", {sums_.back().destination(), out_.real(0).source()});
        }
    }

    void sum_nodes() {
        const std::string done = out_.word("mov", {out_.integer(0)});
        out_.line("whileloop");
        out_.emit("break_logicalnz", {out_.word("uge", {done, nodes_})});
        advance(done, 1);
        const auto [distance, weight] = load_slot(table_);
        auto sum = sums_.begin();
        if (shape_.halo) {
            accumulate(*sum++, weight, background_at(distance));
        }
        for (const auto& stream : streams_) {
            accumulate(*sum++, weight, stream_at(stream, distance));
        }
        out_.line("endloop");
    }

    void accumulate(const Real& sum, const Real& weight, const Real& density) {
        out_.emit("dmad", {sum.destination(), weight.source(), density.source(), sum.source()});
    }

    Real background_at(const Real& distance) {
        const auto& [inverse_q, r0, halo_fraction, disk_fraction] = halo_;
        out_.line("; the halo, 1 / (s (s + r0)^3)");
        const Real x = out_.mad(distance, ray_[0], out_.real(kernels::sun.x));
        const Real y = out_.mul(distance, ray_[1]);
        const Real z = out_.mul(distance, ray_[2]);
        const Real axial_square = out_.mad(x, x, out_.mad(y, y, out_.real(least_square)));
        const Real flattened = out_.mul(z, inverse_q);
        const Real s_square = out_.mad(flattened, flattened, axial_square);
        const Real inverse_s = out_.reciprocal_root(s_square);
        const Real inverse_outer = out_.reciprocal(out_.mad(s_square, inverse_s, r0));
        const Real near = out_.mul(inverse_s, inverse_outer);
        Real halo = out_.mul(near, out_.mul(inverse_outer, inverse_outer));
        if (!shape_.disk) {
            return halo;
        }
        const Real disk = out_.mul(disk_fraction, disk_at(axial_square, z));
        return out_.mad(halo_fraction, halo, disk);
    }

    Real disk_at(const Real& axial_square, const Real& z) {
        out_.line("; the disk");
        const Real radius = out_.mul(axial_square, out_.reciprocal_root(axial_square));
        const Real vertical = out_.real(-kernels::disk_vertical_decay * std::numbers::log2e);
        const Real by_height{out_.new_register()};
        out_.emit("dmul", {by_height.destination(), z.source() + "_abs", vertical.source()});
        const Real radial = out_.real(-kernels::disk_radial_decay * std::numbers::log2e);
        return out_.exp2(out_.mad(radius, radial, by_height));
    }

    Real stream_at(const std::array<Linear, 2>& stream, const Real& distance) {
        out_.line("; a stream");
        const Real x = out_.mad(distance, stream[0].slope, stream[0].at_sun);
        const Real y = out_.mad(distance, stream[1].slope, stream[1].at_sun);
        return out_.exp2(out_.mad(-x, x, -out_.mul(y, y)));
    }

    void store_sums() {
        const std::string address = element_address(binding_.sums, sums_.size() * sizeof(double));
        for (const Real& sum : sums_) {
            out_.emit(fmt::format("uav_raw_store_id({})", binding_.uav),
                      {"mem.xy__", address, sum.source()});
            advance(address, sizeof(double));
        }
    }

    Shape shape_;
    Binding binding_;
    Assembler out_;
    // Words: the ray's index, the address of what its table holds next, and its number of nodes.
    std::string index_;
    std::string table_;
    std::string nodes_;
    Record ray_;
    Record halo_;
    std::vector<std::array<Linear, 2>> streams_;
    std::vector<Real> sums_;
};

}  // namespace

std::string generate(const Target& target, const Shape& shape, const Binding& binding) {
    const Assembler code = Generator(shape, binding).write();
    const unsigned last_slot =
        std::max({binding.sums, binding.rays, binding.tables, binding.first_ray});
    // Without the arena's line a kernel does nothing from Cypress on; with it, RV770's build fails.
    return fmt::format(
        "il_cs_2_0\n"
        "; {} for {}\n"
        "dcl_num_thread_per_group {}\n"
        "dcl_cb cb0[10]\n"
        "dcl_cb cb1[{}]\n"
        "dcl_raw_uav_id({})\n"
        "{}{}{}end\n",
        kernel_name, target.name, group_size, last_slot + 1, binding.uav,
        target.has_arena ? fmt::format("dcl_arena_uav_id({})\n", arena_uav) : "", code.literals(),
        code.body());
}

}  // namespace mws::il
