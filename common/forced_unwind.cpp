// pthread_exit() and pthread_cancel() unwind with the system's libgcc, and the layer's private C++ runtime
// cannot read that unwinder's state: it would abort. So the link sends the layer's frames here, and to such
// an unwind they look like frames of C, which it passes without running anything. SignalsDeferred keeps it
// out of the places where that would leave harm behind.
#include <unwind.h>

extern "C" {

_Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action, _Unwind_Exception_Class,
                                                _Unwind_Exception*, _Unwind_Context*);

_Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                _Unwind_Exception_Class kind, _Unwind_Exception* exception,
                                                _Unwind_Context* context) {
  if (actions & _UA_FORCE_UNWIND) return _URC_CONTINUE_UNWIND;
  return __real___gxx_personality_v0(version, actions, kind, exception, context);
}
}
