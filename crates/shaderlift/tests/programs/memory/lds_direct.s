; An operand can come straight from LDS. M0 has its address, and above that its type.
;
; lds: 16
; run: lanes 1
;   buffer u32 0*4 -> 0x8182f384 0xf3 0xfffffff3 0xffff8182

v_mov_b32 v1, 0x8182f384
ds_write_b32 v0, v1 offset:8
s_waitcnt lgkmcnt(0)
s_mov_b32 m0, 0x20008
v_mov_b32 v2, lds_direct
s_mov_b32 m0, 0x00009
v_mov_b32 v3, lds_direct
s_mov_b32 m0, 0x40009
v_mov_b32 v4, lds_direct
s_mov_b32 m0, 0x5000a
v_mov_b32 v5, lds_direct
global_store_dwordx4 v0, v[2:5], s[8:9]
