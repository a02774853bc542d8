// A libcuda.so.1 from before CUDA 13.

// NOLINTNEXTLINE(readability-identifier-naming): the driver's name
extern "C" int cuDriverGetVersion(int* version) {
  *version = 12040;
  return 0;
}
