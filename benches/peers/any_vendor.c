/* MKL keeps its AVX-512 kernels for Intel's processors. With this preloaded, it chooses its kernels by
   the instructions that the processor has, whoever made it. */

static int is_intel(void) { return 1; }

/* MKL 2026 asks this for the function that tests the vendor. */
int (*mkl_serv_get_cpu_true(void))(void) { return is_intel; }
