#include "agent/origin/nvtx.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <utf8.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cwchar>

#include "agent/origin/journal.h"
#include "common/base/scope_exit.h"

namespace kprof::agent {
namespace {

std::atomic<const NvtxListener*> listener = nullptr;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

// As UTF-8, whatever the application's locale.
std::string text_of(const wchar_t* text) {
  std::string bytes;
  if (text != nullptr) utf8::unchecked::utf32to8(text, text + std::wcslen(text), std::back_inserter(bytes));
  return bytes;
}

// The handle of a domain or a registered string is the address of its text, so it survives a fork.
using Handle = const std::string*;

std::string_view view_of(Handle handle) { return handle != nullptr ? *handle : std::string_view(); }

std::string text_of(const nvtxEventAttributes_t* attributes) {
  constexpr std::size_t kNeeded = offsetof(nvtxEventAttributes_t, message) + sizeof(nvtxMessageValue_t);
  if (attributes == nullptr || attributes->size < kNeeded) return "";
  switch (attributes->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return text_of(attributes->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return text_of(attributes->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return std::string(view_of(reinterpret_cast<Handle>(attributes->message.registered)));
    default:
      return "";
  }
}

template <class Action>
auto in_journal(Action action) {
  const int saved_errno = errno;
  listener.load()->before_call();
  const ScopeExit after([&] {
    listener.load()->after_call();
    errno = saved_errno;
  });
  return action(Journal::open());
}

template <class Text>
void mark_in(Handle domain, const Text* text) {
  in_journal([&](const Journal::Access& journal) { journal->mark(view_of(domain), text_of(text)); });
}

template <class Text>
nvtxRangeId_t start_in(Handle domain, const Text* text) {
  return in_journal(
      [&](const Journal::Access& journal) { return journal->start(view_of(domain), text_of(text)); });
}

void end_in(Handle /*domain*/, nvtxRangeId_t range) {
  in_journal([&](const Journal::Access& journal) { journal->end(range); });
}

template <class Text>
int push_in(Handle domain, const Text* text) {
  return in_journal(
      [&](const Journal::Access& journal) { return journal->push(view_of(domain), text_of(text)); });
}

int pop_in(Handle domain) {
  return in_journal([&](const Journal::Access& journal) { return journal->pop(view_of(domain)); });
}

// Turns one of the functions above into its form for the default domain.
template <auto Function, class... Arguments>
auto by_default(Arguments... arguments) {
  return Function(nullptr, arguments...);
}

template <class Text>
Handle keep(const Text* text) {
  return new std::string(text_of(text));
}

template <class Text>
Handle register_string(Handle /*domain*/, const Text* text) {
  return keep(text);
}

template <class Text>
void name_thread(std::uint32_t thread, const Text* name) {
  in_journal([&](const Journal::Access& journal) {
    journal->name_thread(static_cast<pid_t>(thread), text_of(name));
  });
}

template <class Text>
void name_stream(void* stream, const Text* name) {
  listener.load()->name_stream(stream, text_of(name));
}

// One group of NVTX's function pointers. An older NVTX has fewer.
class Module {
 public:
  Module(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &last_) == 0) table_ = nullptr;
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (table_ != nullptr && id <= last_ && table_[id] != nullptr) {
      *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned last_ = 0;
};

template <class Text>
void set_for_text(const Module& core, unsigned mark, unsigned start, unsigned push) {
  core.set(mark, by_default<mark_in<Text>, const Text*>);
  core.set(start, by_default<start_in<Text>, const Text*>);
  core.set(push, by_default<push_in<Text>, const Text*>);
}

void set_default_domain(const Module& core) {
  set_for_text<nvtxEventAttributes_t>(core, NVTX_CBID_CORE_MarkEx, NVTX_CBID_CORE_RangeStartEx,
                                      NVTX_CBID_CORE_RangePushEx);
  set_for_text<char>(core, NVTX_CBID_CORE_MarkA, NVTX_CBID_CORE_RangeStartA, NVTX_CBID_CORE_RangePushA);
  set_for_text<wchar_t>(core, NVTX_CBID_CORE_MarkW, NVTX_CBID_CORE_RangeStartW, NVTX_CBID_CORE_RangePushW);
  core.set(NVTX_CBID_CORE_RangeEnd, by_default<end_in, nvtxRangeId_t>);
  core.set(NVTX_CBID_CORE_RangePop, by_default<pop_in>);
  core.set(NVTX_CBID_CORE_NameOsThreadA, name_thread<char>);
  core.set(NVTX_CBID_CORE_NameOsThreadW, name_thread<wchar_t>);
}

void set_domains(const Module& domains) {
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, mark_in<nvtxEventAttributes_t>);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in<nvtxEventAttributes_t>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end_in);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in<nvtxEventAttributes_t>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_in);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, keep<char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, keep<wchar_t>);
}

}  // namespace

bool attach_to_nvtx(void* get_export_table, const NvtxListener& given) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(
      reinterpret_cast<NvtxGetExportTableFunc_t>(get_export_table)(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return false;
  listener = &given;
  set_default_domain({*callbacks, NVTX_CB_MODULE_CORE});
  set_domains({*callbacks, NVTX_CB_MODULE_CORE2});
  const Module driver(*callbacks, NVTX_CB_MODULE_CUDA);
  driver.set(NVTX_CBID_CUDA_NameCuStreamA, name_stream<char>);
  driver.set(NVTX_CBID_CUDA_NameCuStreamW, name_stream<wchar_t>);
  const Module runtime(*callbacks, NVTX_CB_MODULE_CUDART);
  runtime.set(NVTX_CBID_CUDART_NameCudaStreamA, name_stream<char>);
  runtime.set(NVTX_CBID_CUDART_NameCudaStreamW, name_stream<wchar_t>);
  return true;
}

}  // namespace kprof::agent
