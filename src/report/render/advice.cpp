#include "report/render/advice.h"

#include <algorithm>
#include <ostream>
#include <sstream>
#include <utility>

#include "common/base/units.h"

namespace kprof::render {
namespace {

constexpr std::size_t kInFull = 3;
constexpr std::size_t kListed = 12;
constexpr std::size_t kWidth = 110;
constexpr std::size_t kIndent = 9;

std::string format_time(double nanoseconds) {
  const ScaledUnit scaled = scale_unit("ns", nanoseconds);
  const double value = nanoseconds / scaled.divisor;
  return format_fixed(value, value < 10 ? 1 : 0) + " " + scaled.unit;
}

std::string format_share(double part, double whole) {
  const double percent = percent_of(part, whole);
  if (percent < 0.1) return "<0.1%";
  return format_fixed(percent, percent < 9.95 ? 1 : 0) + "%";
}

std::string place(const store::BlamedLine& line) { return line.file + ":" + std::to_string(line.number); }

void write_paragraph(const std::string& text, std::ostream& out) {
  for (const std::string& line : wrapped(text, kWidth - kIndent))
    out << std::string(kIndent, ' ') << line << '\n';
}

void write_heading(const View& view, const AdviceView& advice, const RankedFinding& finding, double kernel_ns,
                   std::ostream& out) {
  const store::Finding& total = finding.total;
  const std::string share = total.worth_fixing() ? format_share(*total.saved_ns, kernel_ns) : "-";
  const std::string gain = describe_gain(finding);
  out << std::string(kIndent - 2 - std::min(share.size(), kIndent - 2), ' ') << share << "  "
      << printable(view.report().kernels.at(finding.kernel).short_name + ": " + advice.rule(total).title +
                   (gain.empty() ? "" : " (" + gain + ")"))
      << '\n';
}

void write_details(const store::Finding& finding, std::ostream& out) {
  if (finding.line) {
    const std::string& text = finding.line->text;
    out << std::string(kIndent, ' ') << printable(place(*finding.line) + (text.empty() ? "" : ": " + text))
        << '\n';
  }
  const std::string next = finding.capped_by.empty() ? "" : " Next limit: " + finding.capped_by + ".";
  write_paragraph(finding.evidence, out);
  write_paragraph(finding.change + next, out);
  write_paragraph(finding.link, out);
}

// A line for each reason why rules were not checked.
void write_unchecked(const AdviceView& advice, std::ostream& out) {
  std::size_t unselected = 0;
  std::map<std::string, std::vector<std::string>> failed;
  for (const auto& [id, rule] : advice.rules()) {
    unselected += !rule.selected;
    if (rule.selected && !rule.unchecked.empty() && advice.section(rule) != nullptr) {
      failed[rule.unchecked].push_back(rule.name);
    }
  }
  for (const auto& [why, names] : failed) {
    const std::string which = names.size() == 1 ? names.front() : std::to_string(names.size()) + " rules";
    out << printable("  Not checked: " + which + " (" + why + ")") << '\n';
  }
  if (unselected > 0) {
    out << "  " << format_count(unselected, "more rule needs", "more rules need")
        << " other sections: --set full has them.\n";
  }
}

}  // namespace

std::string describe_gain(const RankedFinding& finding) {
  const store::Finding& total = finding.total;
  if (!total.saved_ns) return {};
  if (!total.worth_fixing()) {
    return "not worth fixing" + (total.capped_by.empty() ? "" : "; limit: " + total.capped_by);
  }
  return "up to " + format_time(*total.saved_ns) + ", " + format_share(*total.saved_ns, total.launch_ns) +
         " of " + format_count(finding.launches.size() + finding.timed, "launch", "launches");
}

std::vector<std::string> wrapped(const std::string& text, std::size_t width) {
  std::istringstream words(printable(text));
  std::vector<std::string> lines;
  for (std::string word; words >> word;) {
    if (lines.empty() || lines.back().size() + 1 + word.size() > width) {
      lines.push_back(word);
    } else {
      lines.back() += " " + word;
    }
  }
  return lines;
}

double percent_of(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

std::string describe(const store::Finding& finding) {
  std::string text = finding.evidence + " " + finding.change;
  if (!finding.capped_by.empty()) text += " Next limit: " + finding.capped_by + ".";
  if (finding.line) text += " The line is " + place(*finding.line) + ".";
  return finding.link.empty() ? text : text + " See " + finding.link;
}

std::optional<store::Message> autotuning_note(const AdviceView& advice) {
  if (advice.autotuning_launches() == 0) return std::nullopt;
  const std::string count = format_count(advice.autotuning_launches(), "launch", "launches");
  return store::Message{store::Severity::note, "autotuning",
                        "Left out of the advice as autotuning: " + count + ".", "-k regex:. advises on all."};
}

void write_advice(const View& view, std::ostream& out) {
  const AdviceView advice(view);
  const auto is_shown = [&](const auto& entry) { return advice.section(entry.second) != nullptr; };
  if (std::ranges::none_of(advice.rules(), is_shown)) return;
  const std::vector<RankedFinding> findings = advice.ranked();
  const double kernel_ns = advice.kernel_ns();
  if (findings.empty()) {
    out << "\nAdvice: none\n";
  } else {
    out << "\nAdvice, by the share of all profiled kernel time (" << format_time(kernel_ns)
        << ") that it could save\n";
  }
  bool gap = true;
  for (std::size_t rank = 0; rank < std::min(findings.size(), kListed); ++rank) {
    const store::Finding& total = findings[rank].total;
    const bool in_full = rank < kInFull && (total.worth_fixing() || !total.saved_ns);
    if (std::exchange(gap, in_full) || in_full) out << '\n';
    write_heading(view, advice, findings[rank], kernel_ns, out);
    if (in_full) write_details(total, out);
  }
  if (!findings.empty()) out << '\n';
  if (findings.size() > kListed) {
    out << "  " << findings.size() - kListed << " more; -k NAME shows one kernel's, and --json all.\n";
  }
  if (const auto note = autotuning_note(advice)) out << "  " << note->text << ' ' << note->way_out << '\n';
  write_unchecked(advice, out);
}

}  // namespace kprof::render
