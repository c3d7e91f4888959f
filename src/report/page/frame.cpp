#include "report/page/frame.h"

#include <ostream>
#include <set>

#include "report/render/escape.h"
#include "report/render/overviews.h"
#include "report/render/summary.h"
#include "report/render/words.h"

namespace kprof::page {
namespace {

constexpr const char* kStyle =
#include "style.inc"
    ;
constexpr const char* kScripts =
#include "scripts.inc"
    ;

// With no "<" left, nothing in it can end the element.
void write_data(const std::string& id, const Json& json, std::ostream& out) {
  std::string text;
  for (const char c : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  out << R"(<script type="application/json" id=")" << id << "\">" << text << "</script>\n";
}

Json table_of(const render::Document::Part& part) {
  Json table = {{"title", part.heading.text},
                {"columns", Json::array()},
                {"rows", Json::array()},
                {"note", joined(part.notes, "; ")}};
  for (const render::Cell& cell : part.rows.front()) {
    table["columns"].push_back(
        {{"title", cell.text}, {"number", cell.kind == render::Cell::Kind::number}, {"hint", cell.hint}});
  }
  for (const auto& cells : std::span(part.rows).subspan(1))
    table["rows"].push_back(mapped(cells, &render::Cell::text));
  return table;
}

}  // namespace

Json describe_run(const query::View& view) {
  const store::Report& report = view.report();
  std::set<std::string> gpus;
  for (const auto& [id, device] : report.devices) gpus.insert(device.name);
  Json messages = Json::array();
  for (const auto& [severity, code, text, way_out] : view.messages) {
    messages.push_back({{"severity", name_of(severity)}, {"text", text}, {"way_out", way_out}});
  }
  Json tables = Json::array();
  const bool is_ranked = view.page() == query::Page::summary;
  for (const auto& part :
       {is_ranked ? render::describe_ranking(view, query::rank_kernels(view)) : render::Document::Part(),
        render::describe_ranks(view), render::describe_tallies(view)}) {
    if (part.rows.size() > 1) tables.push_back(table_of(part));
  }
  return {{"command", render::format_command(report.run.command)},
          {"started", report.run.started},
          {"host", report.run.host},
          {"gpus", gpus},
          {"messages", messages},
          {"tables", tables}};
}

void write_frame(const Json& data, const std::vector<Json>& details, std::ostream& out) {
  out << R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>kprof: )"
      << render::escape_html(data.at("command").get<std::string>()) << "</title>\n<style>" << kStyle
      << "</style></head>\n<body>\n"
      << "<noscript>This kprof report draws itself with JavaScript, and uses no network.</noscript>\n";
  write_data("data", data, out);
  for (std::size_t index = 0; index < details.size(); ++index) {
    write_data("detail" + std::to_string(index), details[index], out);
  }
  out << "<script>\n\"use strict\";\n" << kScripts << "</script>\n</body></html>\n";
}

}  // namespace kprof::page
