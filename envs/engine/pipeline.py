"""Numba's compiler, without the work whose result would never run.

Numba optimises every function that compiled code calls, and makes machine code of it. Then it
inlines that function into its caller, and does both again, at each level of calls. Here only what
Python calls is optimised and made machine code.

It extends private classes of Numba. Where they differ from what it expects, it raises as it is
imported, and the compiler does without it.
"""

from typing import Any

from llvmlite import binding as llvm
from numba import config
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack

from zoobreak.envs.engine.garbage import collector_paused

_CODEGEN = cpu_target.target_context.codegen()
_ = JITCodeLibrary._get_module_for_linking, _CODEGEN._library_class  # These must exist.


class Pipeline(Compiler):  # type: ignore[misc]
    """Compiles one function. Numba holds its global lock meanwhile."""

    def compile_extra(self, function: Any) -> Any:
        usual = _CODEGEN._library_class, config.DISABLE_JIT
        _CODEGEN._library_class, config.DISABLE_JIT = _Library, 0
        try:
            with collector_paused():
                return super().compile_extra(function)
        finally:
            _CODEGEN._library_class, config.DISABLE_JIT = usual

    def define_pipelines(self) -> Any:
        # A callee is compiled once for each set of its callers' flags, so all show it the same.
        shown = ConfigStack().top()
        shown.forceinline, shown.no_cpython_wrapper, shown.release_gil = True, True, False
        shown.dbg_optnone = False
        return super().define_pipelines()


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """The code of one function. If Python has no way to call it, it is only kept for inlining."""

    _is_only_inlined = False

    def get_pointer_to_function(self, name: str) -> Any:
        if not self._finalized:
            self._is_only_inlined = all(one.name != name for one in self._final_module.functions)
        return super().get_pointer_to_function(name)

    def _optimize_final_module(self) -> None:
        if not self._is_only_inlined:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._is_only_inlined:
            self._finalized = True
            variables = self._get_module_for_linking().global_variables  # Callers get this module.
            # Numba goes on to fill in the function's environment, so that must have an address.
            environments = [one.name for one in variables if one.linkage == llvm.Linkage.common]
            lines = [f'@"{name}" = common global i8* null' for name in environments]
            self._final_module = llvm.parse_assembly("\n".join(lines))
        super()._finalize_final_module()
