#include "model/analysis/attribution.h"

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>

namespace kprof::analysis {
namespace {

constexpr int kCounters = std::tuple_size_v<sampled::Counts>;
constexpr std::int64_t kLargestLag = 3000;
constexpr std::int64_t kLagStep = 250;
constexpr std::size_t kSamplesForLag = 10'000;
constexpr int kSweeps = 40;

// A row for each sample, occupant or kind, and a column for each counter.
using Table = Eigen::Array<double, Eigen::Dynamic, kCounters, Eigen::RowMajor>;
using Sparse = Eigen::SparseMatrix<double>;

Eigen::Index index(std::size_t number) { return static_cast<Eigen::Index>(number); }

// How long each occupant ran in each sample, if samples' times are `lag` too late.
Sparse overlaps(std::span<const Sample> samples, std::span<const Occupant> occupants, std::int64_t lag) {
  Sparse times(index(samples.size()), index(occupants.size()));
  for (std::size_t column = 0; column < occupants.size(); ++column) {
    times.startVec(index(column));
    const std::int64_t start = occupants[column].start + lag;
    const std::int64_t end = occupants[column].end + lag;
    for (auto sample = std::ranges::upper_bound(samples, start, {}, &Sample::end);
         sample != samples.end() && sample->start < end; ++sample) {
      if (const std::int64_t time = std::min(end, sample->end) - std::max(start, sample->start); time > 0)
        times.insertBack(sample - samples.begin(), index(column)) = static_cast<double>(time);
    }
  }
  times.finalize();
  return times;
}

Sparse memberships(std::span<const Occupant> occupants, std::size_t kinds) {
  std::vector<Eigen::Triplet<double>> ones;
  for (const Occupant& occupant : occupants) ones.emplace_back(ones.size(), occupant.kind, 1);
  Sparse members(index(occupants.size()), index(kinds));
  members.setFromTriplets(ones.begin(), ones.end());
  return members;
}

Table counts_of(std::span<const Sample> samples) {
  Table counts(samples.size(), kCounters);
  for (std::size_t row = 0; row < samples.size(); ++row)
    std::ranges::copy(samples[row].counts, counts.row(index(row)).data());
  return counts.isFinite().select(counts, 0);
}

Table product(const auto& sparse, const Table& table) { return (sparse * table.matrix()).array(); }
Table quotient(const Table& above, const Table& below) { return (below > 0).select(above / below, 0); }

// Non-negative least squares, by Gauss-Seidel sweeps over the normal equations.
Table fit_rates(const Sparse& times, const Table& counts) {
  const Sparse normal = times.transpose() * times;
  const Table right = product(times.transpose(), counts);
  Table rates = Table::Zero(times.cols(), kCounters);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (Eigen::Index kind = 0; kind < normal.cols(); ++kind) {
      const double own = normal.coeff(kind, kind);
      if (own <= 0) continue;
      Eigen::Array<double, 1, kCounters> left = right.row(kind);
      for (Sparse::InnerIterator other(normal, kind); other; ++other)
        left -= other.value() * rates.row(other.row());
      rates.row(kind) = (rates.row(kind) + (left / own)).max(0);
    }
  }
  return rates;
}

// The one that leaves least unexplained, on the first stretch of busy samples.
std::int64_t find_lag(std::span<const Sample> all, std::span<const Occupant> occupants, std::size_t kinds) {
  std::vector<Sample> samples;
  std::vector<Occupant> nearby;
  for (const Occupant& occupant : occupants) {
    if (samples.size() >= kSamplesForLag) break;
    nearby.push_back(occupant);
    const std::int64_t from =
        std::max(occupant.start - kLargestLag, samples.empty() ? INT64_MIN : samples.back().end);
    for (auto sample = std::ranges::upper_bound(all, from, {}, &Sample::end);
         sample != all.end() && sample->start < occupant.end + kLargestLag; ++sample) {
      samples.push_back(*sample);
    }
  }
  const Table counts = counts_of(samples);
  const Sparse members = memberships(nearby, kinds);
  std::pair<double, std::int64_t> best(INFINITY, 0);
  for (std::int64_t lag = -kLargestLag; lag <= kLargestLag; lag += kLagStep) {
    const Sparse times = overlaps(samples, nearby, lag) * members;
    const Table misses = (counts - product(times, fit_rates(times, counts))).square().colwise().sum();
    const double unexplained = quotient(misses, counts.square().colwise().sum()).sum();
    if (unexplained < best.first || (unexplained == best.first && std::abs(lag) < std::abs(best.second)))
      best = {unexplained, lag};
  }
  return best.second;
}

// What each occupant gets, if it takes from each of its samples by its time there and its weight.
Table split(const Sparse& times, const Table& counts, const Table& weights) {
  return weights * product(times.transpose(), quotient(counts, product(times, weights)));
}

}  // namespace

std::vector<Attributed> attribute(std::span<const Sample> samples, std::span<const Occupant> occupants,
                                  std::size_t kinds) {
  std::vector<Attributed> result(kinds);
  if (samples.empty() || occupants.empty()) return result;
  const Table counts = counts_of(samples);
  const Sparse members = memberships(occupants, kinds);
  const Sparse times = overlaps(samples, occupants, find_lag(samples, occupants, kinds));
  const Table shares = split(times, counts, product(members, fit_rates(times * members, counts)));

  const auto by_kind = [&](const Table& table) { return product(members.transpose(), table); };
  const Table own_times = product(times.transpose(), Table::Ones(counts.rows(), kCounters));
  const Table kind_times = by_kind(own_times);
  const Table rates = quotient(by_kind(shares), kind_times);
  // The error has two parts: how much the fit moves the result, and how much the occupants of a kind differ.
  const Table moved = by_kind(shares - split(times, counts, Table::Ones(shares.rows(), kCounters)));
  const Table scatter = by_kind((shares - (own_times * product(members, rates))).square());
  const Table errors = quotient((moved.square() + scatter).sqrt(), kind_times);

  for (std::size_t kind = 0; kind < kinds; ++kind) {
    result[kind].sampled_ns = kind_times(index(kind), 0);
    for (int counter = 0; counter < kCounters; ++counter) {
      const bool is_sampled = std::isfinite(samples.front().counts.at(counter));
      result[kind].rates.at(counter) = is_sampled ? rates(index(kind), counter) : NAN;
      result[kind].errors.at(counter) = is_sampled ? errors(index(kind), counter) : NAN;
    }
  }
  return result;
}

}  // namespace kprof::analysis
