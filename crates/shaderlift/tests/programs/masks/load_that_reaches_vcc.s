; A run of four scalar registers may end in VCC, which LLVM has no syntax for.
;
; run: lanes 1
;   buffer u32 1 2 3 4 -> 4 2 3 4

.long 0xf4081a04, 0xfa000000 ; s_load_dwordx4 s[104:107], s[8:9], 0
s_waitcnt lgkmcnt(0)
v_mov_b32 v1, vcc_hi
v_mov_b32 v0, 0
global_store_dword v0, v1, s[8:9]
