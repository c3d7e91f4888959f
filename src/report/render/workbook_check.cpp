#include "report/render/workbook.h"

#include <expat.h>
#include <minizip/unzip.h>

#include <array>
#include <memory>
#include <string_view>

namespace kprof::render {
namespace {

bool count_in_part(unzFile archive, std::uint64_t& values) {
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  if (!parser || unzOpenCurrentFile(archive) != UNZ_OK) return false;
  XML_SetUserData(parser.get(), &values);
  XML_SetEndElementHandler(parser.get(), [](void* count, const char* name) {
    const std::string_view element = name;
    if (element == "v" || element == "is") ++*static_cast<std::uint64_t*>(count);  // a number, or a text
  });
  std::array<char, 1 << 16> block{};
  for (int size = 1; size != 0;) {
    size = unzReadCurrentFile(archive, block.data(), block.size());
    if (size < 0 || XML_Parse(parser.get(), block.data(), size, size == 0) != XML_STATUS_OK) return false;
  }
  return unzCloseCurrentFile(archive) == UNZ_OK;
}

}  // namespace

std::optional<std::uint64_t> count_saved_values(const std::string& path) {
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.c_str()), unzClose);
  if (!archive) return std::nullopt;
  std::uint64_t values = 0;
  int status = unzGoToFirstFile(archive.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(archive.get())) {
    if (!count_in_part(archive.get(), values)) return std::nullopt;
  }
  return status == UNZ_END_OF_LIST_OF_FILE ? std::optional(values) : std::nullopt;
}

}  // namespace kprof::render
