"""Where photos are kept. Nothing outside this package lists, stamps or opens one."""
