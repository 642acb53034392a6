#include "boundary.h"

#include <cxxabi.h>

namespace guardjit::c {
namespace {

/// Holding the exception keeps its message alive, with no copy that could run out of memory.
thread_local std::exception_ptr last_exception;
thread_local const char* last_message = "";

gj_status remember(gj_status status, const char* message) {
  last_exception = std::current_exception();
  last_message = message;
  return status;
}

} // namespace

gj_status report_exception() {
  try {
    throw;
  } catch (const abi::__forced_unwind&) {
    // This is how a thread is cancelled, and the process aborts if it is stopped.
    throw;
  } catch (const BadArgument& error) {
    return remember(GJ_BAD_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return remember(GJ_NO_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return remember(GJ_FAILED, error.what());
  } catch (...) {
    return remember(GJ_FAILED, "a callback threw an exception");
  }
}

void reject_null(const char* what) { throw BadArgument(std::string(what) + " is null"); }

} // namespace guardjit::c

const char* gj_last_error() { return guardjit::c::last_message; }
