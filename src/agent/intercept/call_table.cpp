#include "agent/intercept/call_table.h"

#include <initializer_list>

namespace kprof::agent {
namespace {

bool contains_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

// Building a graph does nothing. Of an executable one, these change only nodes that are never replayed.
bool only_describes_graph(std::string_view name) {
  if (!name.starts_with("cuGraph") || name.starts_with("cuGraphics")) return false;
  if (name.starts_with("cuGraphExec"))
    return contains_any(name, {"ExecEvent", "ExecHostNode", "ExecBatchMemOp", "ExecExternalSemaphores"});
  return name == "cuGraphCreate" || name == "cuGraphUpload" ||
         contains_any(
             name, {"cuGraphAdd", "cuGraphRemove", "cuGraphDestroy", "Clone", "NodeSetParams", "NodeSetEvent",
                    "NodeSetAttribute", "NodeCopyAttributes", "ConditionalHandle", "DotPrint", "UserObject"});
}

bool only_asks_or_describes(std::string_view name) {
  return only_describes_graph(name) ||
         contains_any(name, {"Get", "cuInit", "Current", "IsCapturing", "IsLoaded", "Enumerate",
                             "ElapsedTime", "CanAccessPeer", "cuTensorMap", "cuLink", "cuLogs", "cuCoredump",
                             "cuThreadExchange", "cuUserObject", "TotalMem", "ComputeCapability",
                             "UpdateCaptureDependencies", "cuMemRetainAllocationHandle"});
}

// A replay may give a kernel an earlier attribute for a moment.
bool asks_about_attributes(std::string_view name) {
  return name == "cuFuncGetAttribute" || name == "cuKernelGetAttribute" || name.starts_with("cuOccupancy");
}

bool changes_no_memory(std::string_view name) {
  return contains_any(
      name, {"cuEvent", "WaitEvent", "RecordEvent", "Synchronize", "Query", "StreamCreate",
             "cuStreamCopyAttributes", "Load", "cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxSetFlags",
             "cuMemRelease", "cuMemAdvise", "cuMemPrefetch", "cuMemPoolSetAttribute", "SetMemPool",
             "cuPointerSetAttribute", "cuIpcOpenEventHandle"});
}

}  // namespace

CallTable::CallTable(bool keeps_cubins) {
  if (keeps_cubins) add_module_handlers(handlers_);
  for (const auto add :
       {add_launch_handlers, add_copy_handlers, add_allocation_handlers, add_free_handlers,
        add_virtual_memory_handlers, add_array_handlers, add_graph_handlers, add_state_handlers}) {
    add(handlers_);
  }
}

Treatment CallTable::treatment_of(std::string_view function) const {
  std::string name(function);
  bool per_thread = false;
  for (const std::string_view suffix : {"_ptsz", "_ptds"}) {
    if (const std::size_t at = name.find(suffix); at != std::string::npos) {
      name.erase(at, suffix.size());
      per_thread = true;
    }
  }
  if (const auto handler = handlers_.find(name); handler != handlers_.end()) {
    return {Treatment::Kind::handle, handler->second, per_thread};
  }
  if (asks_about_attributes(name)) return {Treatment::Kind::hold};
  if (only_asks_or_describes(name)) return {Treatment::Kind::ignore};
  if (changes_no_memory(name)) return {Treatment::Kind::hold};
  for (const auto& [family, handler] : handlers_) {
    if (family.ends_with('*') && name.starts_with(family.substr(0, family.size() - 1)))
      return {Treatment::Kind::handle, handler, per_thread};
  }
  return {Treatment::Kind::handle, close_windows, per_thread};
}

}  // namespace kprof::agent
