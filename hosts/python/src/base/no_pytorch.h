#pragma once

// Every source of this library starts with this file. PyTorch's headers may lie in the same prefix
// as Boost's, so leaving them off the include path would not keep them out.
#pragma GCC poison c10 torch TORCH_VERSION_MAJOR
