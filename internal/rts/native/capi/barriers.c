/* The barriers that atomic-primops imports. Newer series lack them, so it may have its own. */

__attribute__((weak)) void store_load_barrier(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
__attribute__((weak)) void load_load_barrier(void) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
__attribute__((weak)) void write_barrier(void) { __atomic_thread_fence(__ATOMIC_RELEASE); }
