// with_opengl egl|es|glx: draws frames. Prints, as JSON, its calls, its queries' times and all that it saw.

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>

#include <array>
#include <chrono>
#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <thread>

namespace {

constexpr int kSide = 256;
constexpr int kFrames = 6;

std::map<std::string, int> calls;
nlohmann::json seen;
nlohmann::json times;

#define CALL(function, ...) (++calls[#function], function(__VA_ARGS__))

struct Surface {
  std::function<void()> swap;
  std::function<void()> release;
};

Surface through_egl(bool is_embedded) {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  eglInitialize(display, nullptr, nullptr);
  eglBindAPI(is_embedded ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
  const std::array wanted{
      EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  eglChooseConfig(display, wanted.data(), &config, 1, &count);
  const std::array size{EGL_WIDTH, kSide, EGL_HEIGHT, kSide, EGL_NONE};
  EGLSurface surface = eglCreatePbufferSurface(display, config, size.data());
  const std::array version{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
  EGLContext context = eglCreateContext(display, config, nullptr, version.data());
  if (CALL(eglMakeCurrent, display, surface, surface, context) == EGL_FALSE)
    throw std::runtime_error("no context");
  return {[=] { CALL(eglSwapBuffers, display, surface); },
          [=] { CALL(eglMakeCurrent, display, nullptr, nullptr, nullptr); }};
}

// It ends with its context current.
Surface through_glx() {
  Display* display = XOpenDisplay(nullptr);
  if (display == nullptr) throw std::runtime_error("no display");
  std::array wanted{GLX_RGBA, GLX_DOUBLEBUFFER, GLX_RED_SIZE, 8, 0};
  XVisualInfo* visual = glXChooseVisual(display, DefaultScreen(display), wanted.data());
  XSetWindowAttributes attributes{};
  attributes.colormap = XCreateColormap(display, DefaultRootWindow(display), visual->visual, AllocNone);
  const Window window =
      XCreateWindow(display, DefaultRootWindow(display), 0, 0, kSide, kSide, 0, visual->depth, InputOutput,
                    visual->visual, CWColormap | CWBorderPixel, &attributes);
  XMapWindow(display, window);
  CALL(glXMakeCurrent, display, window, glXCreateContext(display, visual, nullptr, 1));
  return {[=] { CALL(glXSwapBuffers, display, window); }, [] {}};
}

GLuint program_of(const std::string& version, const std::map<GLenum, std::string>& sources) {
  const GLuint program = CALL(glCreateProgram);
  for (const auto& [kind, body] : sources) {
    const GLuint shader = CALL(glCreateShader, kind);
    const std::array parts{version.c_str(), body.c_str()};
    CALL(glShaderSource, shader, 2, parts.data(), nullptr);
    CALL(glCompileShader, shader);
    CALL(glAttachShader, program, shader);
  }
  CALL(glLinkProgram, program);
  return program;
}

// As its own timestamps around the work have it.
void timed(const char* name, bool has_queries, const std::function<void()>& work) {
  if (!has_queries) return work();
  std::array<GLuint, 2> queries{};
  CALL(glGenQueries, 2, queries.data());
  CALL(glQueryCounter, queries[0], GL_TIMESTAMP);
  work();
  CALL(glQueryCounter, queries[1], GL_TIMESTAMP);
  std::array<GLuint64, 2> ends{};
  for (int which = 0; which < 2; ++which)
    CALL(glGetQueryObjectui64v, queries.at(which), GL_QUERY_RESULT, &ends.at(which));
  times[name].push_back(ends[1] - ends[0]);
}

// A bound query buffer, a display list, and arguments that go on the stack.
void use_awkward_state(const Surface& surface) {
  GLuint buffer = 0;
  std::array<GLuint64, 2> contents{7, 7};
  CALL(glGenBuffers, 1, &buffer);
  CALL(glBindBuffer, GL_QUERY_BUFFER, buffer);
  CALL(glBufferData, GL_QUERY_BUFFER, sizeof contents, contents.data(), GL_STATIC_READ);
  CALL(glClear, GL_COLOR_BUFFER_BIT);
  CALL(glFinish);
  surface.swap();
  GLint bound = 0;
  CALL(glGetIntegerv, GL_QUERY_BUFFER_BINDING, &bound);
  CALL(glGetBufferSubData, GL_QUERY_BUFFER, 0, sizeof contents, contents.data());
  CALL(glNewList, 1, GL_COMPILE);
  CALL(glClear, GL_DEPTH_BUFFER_BIT);
  CALL(glEndList);
  CALL(glCallList, 1);
  CALL(glOrtho, 1, 2, 3, 5, 8, 13);
  std::array<float, 16> matrix{};
  CALL(glGetFloatv, GL_MODELVIEW_MATRIX, matrix.data());
  std::array<std::uint8_t, 4> texel{1, 2, 3, 4};
  CALL(glTexImage3D, GL_TEXTURE_3D, 0, GL_RGBA8, 1, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, texel.data());
  texel = {};
  CALL(glGetTexImage, GL_TEXTURE_3D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texel.data());
  seen["awkward"] = {bound, contents, matrix, texel, CALL(glGetError)};
}

}  // namespace

int main(int count, char** words) try {
  const std::string way = count > 1 ? words[1] : "egl";
  const Surface surface = way == "glx" ? through_glx() : through_egl(way == "es");
  const bool is_desktop = way != "es";
  const std::string version = is_desktop ? "#version 430\n" : "#version 310 es\nprecision highp float;\n";
  const std::string churn = "float x = seed; for (int i = 0; i < 100; ++i) x = sin(x + 0.5);";
  const GLuint drawing = program_of(
      version,
      {{GL_VERTEX_SHADER,
        "void main() { gl_Position = vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID % 2 * 4 - 1, 0, 1); }"},
       {GL_FRAGMENT_SHADER,
        "uniform float seed; out vec4 colour; void main() {" + churn + "colour = vec4(x); }"}});
  const GLuint computing =
      program_of(version, {{GL_COMPUTE_SHADER,
                            "layout(local_size_x = 64) in; layout(binding = 0) buffer B { float data[]; };"
                            "void main() { float seed = data[0];" +
                                churn + "data[1] = x; }"}});
  GLuint storage = 0;
  CALL(glGenBuffers, 1, &storage);
  CALL(glBindBufferBase, GL_SHADER_STORAGE_BUFFER, 0, storage);
  CALL(glBufferData, GL_SHADER_STORAGE_BUFFER, 8, nullptr, GL_DYNAMIC_COPY);
  const auto dispatch = reinterpret_cast<PFNGLDISPATCHCOMPUTEPROC>(eglGetProcAddress("glDispatchCompute"));
  std::vector<std::uint32_t> pixels(std::size_t{kSide} * kSide);
  std::chrono::steady_clock::time_point last_swap;
  for (int frame = 0; frame < kFrames; ++frame) {
    if (frame == 2) CALL(glEnable, 0);  // an error that waits to be read
    CALL(glPushDebugGroup, GL_DEBUG_SOURCE_APPLICATION, 1, 5, "scene and more");
    CALL(glUseProgram, drawing);
    CALL(glUniform1f, 0, static_cast<float>(frame));
    timed("glDrawArrays", is_desktop, [] { CALL(glDrawArrays, GL_TRIANGLES, 0, 3); });
    CALL(glPushDebugGroup, GL_DEBUG_SOURCE_APPLICATION, 2, -1, "physics");
    CALL(glUseProgram, computing);
    ++calls["glDispatchCompute"];
    timed("glDispatchCompute", is_desktop, [&] { dispatch(2000, 1, 1); });
    CALL(glPopDebugGroup);
    CALL(glPopDebugGroup);
    CALL(glReadPixels, 0, 0, kSide, kSide, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    surface.swap();
    const auto now = std::chrono::steady_clock::now();
    if (frame > 0) times["frames"].push_back(std::chrono::nanoseconds(now - last_swap).count());
    last_swap = now;
    seen["frames"].push_back(
        {std::accumulate(pixels.begin(), pixels.end(), 0U), frame == 2 ? 0 : CALL(glGetError)});
  }
  if (is_desktop) use_awkward_state(surface);
  CALL(glClear, GL_COLOR_BUFFER_BIT);
  surface.release();
  std::cout << nlohmann::json{{"calls", calls}, {"times", times}, {"seen", seen}} << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
