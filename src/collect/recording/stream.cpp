#include "collect/recording/stream.h"

#include <array>
#include <filesystem>

#include "common/base/units.h"
#include "common/wire/codec.h"
#include "report/store/pending_file.h"

namespace kprof::collect {
namespace {

constexpr std::array<char, 14> kStreamMagic = {"kprof stream\n"};
constexpr std::uint32_t kMostTexts = 1 << 20;
constexpr std::uint32_t kLongestText = 1 << 20;

enum class Kind : std::uint8_t { job, record, diverged, closed, ending };

using Texts = std::vector<std::string>;

template <class Scalar>
void put(CompressedWriter& file, const Scalar& value) {
  file.write({reinterpret_cast<const std::uint8_t*>(&value), sizeof value});
}

void put_entry(CompressedWriter& file, Kind kind, ConnectionId connection, const Texts& texts) {
  put(file, kind);
  put(file, connection);
  put(file, static_cast<std::uint32_t>(texts.size()));
  for (const std::string& text : texts) {
    put(file, static_cast<std::uint32_t>(text.size()));
    file.write({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  }
}

void get_bytes(CompressedReader& file, void* data, std::size_t size) {
  for (std::span rest(static_cast<std::uint8_t*>(data), size); !rest.empty();) {
    const std::size_t got = file.read(rest);
    if (got == 0) throw Fault("it is cut short");
    rest = rest.subspan(got);
  }
}

template <class Scalar>
Scalar get(CompressedReader& file) {
  Scalar value{};
  get_bytes(file, &value, sizeof value);
  return value;
}

Texts get_texts(CompressedReader& file, std::size_t at_least) {
  const auto count = get<std::uint32_t>(file);
  if (count < at_least || count > kMostTexts) throw Fault("an entry has an impossible size");
  Texts texts(count);
  for (std::string& text : texts) {
    const auto size = get<std::uint32_t>(file);
    if (size > kLongestText) throw Fault("a text is longer than 1 MiB");
    text.resize(size);
    get_bytes(file, text.data(), size);
  }
  return texts;
}

template <class Number>
Number number_in(const std::string& text) {
  const auto number = parse_count(text);
  if (!number) throw Fault("an entry holds text in place of a number");
  return static_cast<Number>(*number);
}

// Keys and values in turn. A list repeats its key, and a reader ignores keys it does not know.
Texts describe(const Job& job) {
  Texts texts;
  const auto add = [&](const char* key, const Texts& values) {
    for (const std::string& value : values) texts.insert(texts.end(), {key, value});
  };
  add("command", job.run.command);
  add("host", {job.run.host});
  add("started", {job.run.started});
  add("section", job.request.sections);
  add("metric", job.request.metrics);
  add("kernel", job.kernels.wanted());
  add("kernel_base", {std::to_string(static_cast<int>(job.kernels.base()))});
  return texts;
}

Job job_from(const Texts& texts, const wire::Settings& settings) {
  const auto all = [&](const char* key) {
    Texts values;
    for (std::size_t index = 0; index + 1 < texts.size(); index += 2) {
      if (texts[index] == key) values.push_back(texts[index + 1]);
    }
    return values;
  };
  const auto one = [&](const char* key) { return all(key).empty() ? "" : all(key).front(); };
  Job job;
  job.run = {.command = all("command"), .host = one("host"), .started = one("started"), .recording = true};
  job.request = {.sections = all("section"), .metrics = all("metric")};
  job.kernels = {all("kernel"), number_in<names::NameBase>(one("kernel_base"))};
  job.settings = settings;
  return job;
}

wire::Record get_record(CompressedReader& file) {
  auto record = wire::read_frame([&](std::span<std::uint8_t> into) { return file.read(into); });
  if (!record) throw Fault("it is cut short");
  return std::move(*record);
}

void put_record(CompressedWriter& file, const wire::Record& record) {
  wire::write_frame(record, [&](std::span<const std::uint8_t> bytes) { file.write(bytes); });
}

void put_event(CompressedWriter& file, ConnectionId connection, const Event& event) {
  if (const auto* record = std::get_if<wire::Record>(&event)) {
    put(file, Kind::record);
    put(file, connection);
    put_record(file, *record);
  } else if (const auto* diverged = std::get_if<Diverged>(&event)) {
    Texts texts = {diverged->detail};
    for (const wire::LaunchId launch : diverged->launches) texts.push_back(std::to_string(launch));
    put_entry(file, Kind::diverged, connection, texts);
  } else {
    put_entry(file, Kind::closed, connection, {std::get<Closed>(event).error});
  }
}

}  // namespace

StreamWriter::StreamWriter(const std::string& path, const Job& job) : path_(path) {
  attempt([&] {
    put(file_.emplace(path), kStreamMagic);
    put_entry(*file_, Kind::job, 0, describe(job));
    put_record(*file_, job.settings);
  });
}

void StreamWriter::attempt(const std::function<void()>& write) {
  const std::lock_guard lock(mutex_);
  try {
    if (why_unsaved_.empty()) write();
  } catch (const Fault& fault) {
    why_unsaved_ = fault.what();
    file_.reset();
    std::error_code ignored;
    std::filesystem::resize_file(path_, 0, ignored);
  }
}

void StreamWriter::write(ConnectionId connection, const Event& event) {
  attempt([&] { put_event(*file_, connection, event); });
}

void StreamWriter::finish(const store::Ending& ending) {
  attempt([&] {
    put_entry(*file_, Kind::ending, 0,
              {std::to_string(ending.exit_code), std::to_string(ending.signal), std::to_string(ending.runs)});
    file_->finish();
  });
  if (!why_unsaved_.empty()) throw store::CannotWrite(path_, why_unsaved_);
}

StreamReader::StreamReader(const std::string& path) : path_(path), file_(path) {
  try {
    if (get<std::array<char, kStreamMagic.size()>>(file_) != kStreamMagic || get<Kind>(file_) != Kind::job) {
      throw Fault("it holds something else");
    }
    get<ConnectionId>(file_);
    const Texts texts = get_texts(file_, 0);
    const wire::Record settings = get_record(file_);
    if (!std::holds_alternative<wire::Settings>(settings)) throw Fault("it lacks the run's settings");
    job_ = job_from(texts, std::get<wire::Settings>(settings));
  } catch (const Fault& fault) {
    throw UserError(path + " is not a saved stream (" + fault.what() + ")",
                    "--from-stream reads the files that --save-stream writes. For a report, use -i.");
  }
}

std::optional<std::pair<ConnectionId, Event>> StreamReader::next() {
  try {
    return read_entry();
  } catch (const Fault& fault) {
    throw UserError("the stream " + path_ + " is damaged: " + fault.what(),
                    "Copy or record it again. One saved by a later kprof needs that version.");
  }
}

std::optional<std::pair<ConnectionId, Event>> StreamReader::read_entry() {
  const auto kind = get<Kind>(file_);
  const auto connection = get<ConnectionId>(file_);
  if (kind == Kind::record) return std::pair(connection, Event(get_record(file_)));
  if (kind == Kind::closed) return std::pair(connection, Event(Closed{get_texts(file_, 1).front()}));
  if (kind == Kind::diverged) {
    const Texts texts = get_texts(file_, 1);
    Diverged diverged{.detail = texts.front()};
    for (const std::string& text : std::span(texts).subspan(1)) {
      diverged.launches.push_back(number_in<wire::LaunchId>(text));
    }
    return std::pair(connection, Event(std::move(diverged)));
  }
  if (kind != Kind::ending) throw Fault("an entry is of an unknown kind");
  const Texts texts = get_texts(file_, 3);
  ending_ = {number_in<int>(texts[0]), number_in<int>(texts[1]), number_in<int>(texts[2])};
  // Reading to the end verifies the checksum.
  if (std::array<std::uint8_t, 1> more{}; file_.read(more) > 0) throw Fault("it goes on after its end");
  return std::nullopt;
}

}  // namespace kprof::collect
