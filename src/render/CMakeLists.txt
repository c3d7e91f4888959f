find_package(nlohmann_json REQUIRED)
kprof_library(render kprof_calibrate kprof_source kprof_statistics dep_expat dep_minizip dep_xlsxwriter
              nlohmann_json::nlohmann_json)
