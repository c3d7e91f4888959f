// CUDA arrays, and the surface and texture objects that kernels use them through.

#include "agent/intercept/call.h"

namespace kprof::agent {
namespace {

using Levels = std::map<CUarray, CUmipmappedArray>;

template <class Shape>
After create_array(const Call& call, const Shape* shape, std::uint64_t copies) {
  constexpr std::uint64_t kLargestElement = 16;
  if (shape == nullptr) return {};
  std::uint64_t bytes = copies * kLargestElement * shape->Width * std::max<std::size_t>(shape->Height, 1);
  if constexpr (requires { shape->Depth; }) bytes *= std::max<std::size_t>(shape->Depth, 1);
  call.session.make_room(bytes);
  return {};
}

After add_surface(const Call& call, CUarray array, const Levels& levels) {
  Context* context = call.current_context();
  if (context == nullptr) return {};
  const auto level = levels.find(array);
  return on_success([context, array, parent = level != levels.end() ? level->second : nullptr] {
    context->surfaces.add(array, parent);
  });
}

After destroy_array(const Call& call, const void* array) {
  call.session.close_windows(Patience::blocking);
  call.session.remove_surfaces(array);
  return {};
}

After create_texture(const Call& call, const cuTexObjectCreate_params& params) {
  Context* context = call.current_context();
  if (context == nullptr) return {};
  return on_success([context, params] {
    const CUDA_RESOURCE_DESC& resource = *params.pResDesc;
    if (resource.resType == CU_RESOURCE_TYPE_LINEAR)
      context->add_texture(*params.pTexObject, resource.res.linear.devPtr);
    if (resource.resType == CU_RESOURCE_TYPE_PITCH2D)
      context->add_texture(*params.pTexObject, resource.res.pitch2D.devPtr);
  });
}

After destroy_texture(const Call& call, const cuTexObjectDestroy_params& params) {
  if (Context* context = call.current_context()) context->remove_texture(params.texObject);
  return close_windows(call);
}

}  // namespace

void add_array_handlers(Handlers& handlers) {
  const auto levels = std::make_shared<Levels>();
  handlers.insert({
      KPROF_DO(cuArrayCreate_v2, create_array(call, params.pAllocateArray, 1)),
      KPROF_DO(cuArray3DCreate_v2, create_array(call, params.pAllocateArray, 1)),
      KPROF_DO(cuMipmappedArrayCreate, create_array(call, params.pMipmappedArrayDesc, 2)),
      KPROF_DO(cuMipmappedArrayGetLevel,
               on_success([levels, params] { (*levels)[*params.pLevelArray] = params.hMipmappedArray; })),
      KPROF_DO(cuArrayDestroy, destroy_array(call, params.hArray)),
      KPROF_ON(cuMipmappedArrayDestroy,
               [levels](const Call& call, const auto& params) {
                 std::erase_if(*levels,
                               [&](const auto& level) { return level.second == params.hMipmappedArray; });
                 return destroy_array(call, params.hMipmappedArray);
               }),
      KPROF_DO(cuSurfObjectCreate, params.pResDesc != nullptr
                                       ? add_surface(call, params.pResDesc->res.array.hArray, *levels)
                                       : After()),
      KPROF_ON(cuSurfRefSetArray,
               [levels](const Call& call, const auto& params) {
                 call.session.close_windows();
                 return add_surface(call, params.hArray, *levels);
               }),
      KPROF_ON(cuTexObjectCreate, create_texture),
      KPROF_ON(cuTexObjectDestroy, destroy_texture),
  });
}

}  // namespace kprof::agent
