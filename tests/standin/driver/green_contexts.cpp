// A green context is a number of SMs, which only the counters of its kernels show.

#include "standin/driver/streams.h"

struct CUgreenCtx_st {
  CUdevResource sms;
};

using namespace standin;

CUresult cuDeviceGetDevResource(CUdevice /*device*/, CUdevResource* resource, CUdevResourceType type) {
  return QUIET { resource->type = type; };
}

CUresult cuDevSmResourceSplitByCount(CUdevResource* part, unsigned* /*parts*/, const CUdevResource* /*whole*/,
                                     CUdevResource* /*rest*/, unsigned /*flags*/, unsigned sms) {
  return QUIET { part->sm.smCount = sms; };
}

// The resource must outlive its description.
CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* description, CUdevResource* resources,
                                   unsigned /*count*/) {
  return QUIET { *description = reinterpret_cast<CUdevResourceDesc>(resources); };
}

CUresult cuGreenCtxCreate(CUgreenCtx* green, CUdevResourceDesc description, CUdevice device, unsigned flags) {
  return TRACED(cuGreenCtxCreate, green, description, device, flags) {
    *green = new CUgreenCtx_st{*reinterpret_cast<CUdevResource*>(description)};
  };
}

CUresult cuGreenCtxGetDevResource(CUgreenCtx green, CUdevResource* resource, CUdevResourceType /*type*/) {
  return QUIET { *resource = green->sms; };
}

CUresult cuGreenCtxStreamCreate(CUstream* stream, CUgreenCtx green, unsigned flags, int /*priority*/) {
  const CUresult result = cuStreamCreate(stream, flags);
  green_context_of(*stream) = green;
  return result;
}

CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx* green) {
  return QUIET { *green = green_context_of(stream); };
}
