//go:build !purego

#include "textflag.h"

// The type routines, in kernel.go, says what each function does.

// A tile lives in Y0 to Y7, two registers to a row.
#define CLEAR_TILE \
	VPXOR Y0, Y0, Y0; VPXOR Y1, Y1, Y1; VPXOR Y2, Y2, Y2; VPXOR Y3, Y3, Y3; \
	VPXOR Y4, Y4, Y4; VPXOR Y5, Y5, Y5; VPXOR Y6, Y6, Y6; VPXOR Y7, Y7, Y7

// STORE_TILE writes to DI, with rows DX numbers apart.
#define STORE_ROW(left, right) VMOVUPS left, (DI); VMOVUPS right, 32(DI); LEAQ (DI)(DX*4), DI
#define STORE_TILE STORE_ROW(Y0, Y1); STORE_ROW(Y2, Y3); STORE_ROW(Y4, Y5); STORE_ROW(Y6, Y7)

// FOLD combines the eight lanes of Y0 into the lowest.
#define FOLD(op) \
	VEXTRACTF128 $1, Y0, X1; op X1, X0, X0; \
	VPSHUFD $0x4e, X0, X1; op X1, X0, X0; \
	VPSHUFD $0xb1, X0, X1; op X1, X0, X0

// NEXT moves the index AX on, and repeats until it reaches CX.
#define NEXT(step) ADDQ $step, AX; CMPQ AX, CX; JLT loop

#define INT_ROW(pair, left, right) \
	VBROADCASTSS pair, Y10; \
	VPMADDWD Y8, Y10, Y11; VPMADDWD Y9, Y10, Y12; \
	VPADDD Y11, left, left; VPADDD Y12, right, right

#define INT_PAIR(i) \
	VMOVDQU (64*i)(BX), Y8; VMOVDQU (64*i+32)(BX), Y9; \
	INT_ROW((4*i)(SI), Y0, Y1); \
	INT_ROW((4*i)(SI)(R8*1), Y2, Y3); \
	INT_ROW((4*i)(SI)(R8*2), Y4, Y5); \
	INT_ROW((4*i)(SI)(R9*1), Y6, Y7)

#define SCALE_ROW(i, left, right) \
	VBROADCASTSS (4*i)(AX), Y12; \
	VCVTDQ2PS left, left; VMULPS Y12, left, left; VFMADD213PS Y10, Y8, left; \
	VCVTDQ2PS right, right; VMULPS Y12, right, right; VFMADD213PS Y11, Y9, right

TEXT ·intTile(SB), NOSPLIT, $0-176
	MOVQ rows_base+32(FP), SI
	MOVQ rows_len+40(FP), R8
	SHRQ $1, R8               // bytes in one of four rows
	LEAQ (R8)(R8*2), R9
	LEAQ (SI)(R8*1), CX
	MOVQ panel_base+56(FP), BX
	MOVQ ahead_base+80(FP), R10
	CLEAR_TILE
	PCALIGN $32

loop:
	PREFETCHT1 (R10)
	INT_PAIR(0)
	INT_PAIR(1)
	INT_PAIR(2)
	INT_PAIR(3)
	ADDQ $64, R10
	ADDQ $256, BX
	ADDQ $16, SI
	CMPQ SI, CX
	JNE  loop

	MOVQ    columnScales_base+128(FP), AX
	VMOVUPS (AX), Y8
	VMOVUPS 32(AX), Y9
	MOVQ    bias_base+152(FP), AX
	VMOVUPS (AX), Y10
	VMOVUPS 32(AX), Y11
	MOVQ    rowScales_base+104(FP), AX
	SCALE_ROW(0, Y0, Y1)
	SCALE_ROW(1, Y2, Y3)
	SCALE_ROW(2, Y4, Y5)
	SCALE_ROW(3, Y6, Y7)
	MOVQ    out_base+0(FP), DI
	MOVQ    stride+24(FP), DX
	STORE_TILE
	VZEROUPPER
	RET

#define FLOAT_ROW(number, left, right) \
	VBROADCASTSS number, Y10; VFMADD231PS Y8, Y10, left; VFMADD231PS Y9, Y10, right

TEXT ·floatTile(SB), NOSPLIT, $0-104
	MOVQ a_base+32(FP), SI
	MOVQ aStride+56(FP), R8
	LEAQ (R8)(R8*2), R9
	MOVQ bs_base+64(FP), BX
	MOVQ bStride+88(FP), R10
	MOVQ depth+96(FP), CX
	CLEAR_TILE

loop:
	VMOVUPS (BX), Y8
	VMOVUPS 32(BX), Y9
	FLOAT_ROW((SI), Y0, Y1)
	FLOAT_ROW((SI)(R8*4), Y2, Y3)
	FLOAT_ROW((SI)(R8*8), Y4, Y5)
	FLOAT_ROW((SI)(R9*4), Y6, Y7)
	ADDQ    $4, SI
	LEAQ    (BX)(R10*4), BX
	DECQ    CX
	JNE     loop

	MOVQ out_base+0(FP), DI
	MOVQ outStride+24(FP), DX
	STORE_TILE
	VZEROUPPER
	RET

TEXT ·add(SB), NOSPLIT, $0-52
	MOVQ  x_base+0(FP), DI
	MOVQ  x_len+8(FP), CX
	MOVQ  y_base+24(FP), SI
	XORQ  AX, AX
	VPXOR Y0, Y0, Y0

loop:
	VMOVUPS (DI)(AX*4), Y1
	VADDPS  (SI)(AX*4), Y1, Y1
	VMOVUPS Y1, (DI)(AX*4)
	VADDPS  Y1, Y0, Y0
	NEXT(8)
	FOLD(VADDPS)
	VZEROUPPER
	MOVSS   X0, ret+48(FP)
	RET

TEXT ·squares(SB), NOSPLIT, $0-36
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSS mean+24(FP), Y4
	XORQ         AX, AX
	VPXOR        Y0, Y0, Y0
	VPXOR        Y1, Y1, Y1

loop:
	VSUBPS      (SI)(AX*4), Y4, Y2
	VSUBPS      32(SI)(AX*4), Y4, Y3
	VFMADD231PS Y2, Y2, Y0
	VFMADD231PS Y3, Y3, Y1
	NEXT(16)
	VADDPS      Y1, Y0, Y0
	FOLD(VADDPS)
	VZEROUPPER
	MOVSS       X0, ret+32(FP)
	RET

TEXT ·affine(SB), NOSPLIT, $0-80
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	MOVQ         gain_base+24(FP), SI
	MOVQ         bias_base+48(FP), BX
	VBROADCASTSS mean+72(FP), Y2
	VBROADCASTSS scale+76(FP), Y3
	XORQ         AX, AX

loop:
	VMOVUPS     (DI)(AX*4), Y0
	VSUBPS      Y2, Y0, Y0
	VMULPS      Y3, Y0, Y0
	VMOVUPS     (BX)(AX*4), Y1
	VFMADD231PS (SI)(AX*4), Y0, Y1
	VMOVUPS     Y1, (DI)(AX*4)
	NEXT(8)
	VZEROUPPER
	RET

TEXT ·round(SB), NOSPLIT, $0-52
	MOVQ         out_base+0(FP), DI
	MOVQ         x_base+24(FP), SI
	MOVQ         x_len+32(FP), CX
	VBROADCASTSS scale+48(FP), Y2
	XORQ         AX, AX

loop:
	VMULPS    (SI)(AX*4), Y2, Y0
	VMULPS    32(SI)(AX*4), Y2, Y1
	VCVTPS2DQ Y0, Y0
	VCVTPS2DQ Y1, Y1
	VPACKSSDW Y1, Y0, Y0
	VPERMQ    $0xd8, Y0, Y0 // packing interleaves the halves
	VMOVDQU   Y0, (DI)(AX*2)
	NEXT(16)
	VZEROUPPER
	RET

TEXT ·largest(SB), NOSPLIT, $0-28
	MOVQ    x_base+0(FP), SI
	MOVQ    x_len+8(FP), CX
	XORQ    AX, AX
	VMOVUPS (SI), Y0

loop:
	VMAXPS (SI)(AX*4), Y0, Y0
	NEXT(8)
	FOLD(VMAXPS)
	VZEROUPPER
	MOVSS  X0, ret+24(FP)
	RET

// TERMS spreads the eight numbers at BX over Y7 to Y14.
#define TERMS \
	VBROADCASTSS (BX), Y7; VBROADCASTSS 4(BX), Y8; VBROADCASTSS 8(BX), Y9; VBROADCASTSS 12(BX), Y10; \
	VBROADCASTSS 16(BX), Y11; VBROADCASTSS 20(BX), Y12; VBROADCASTSS 24(BX), Y13; VBROADCASTSS 28(BX), Y14

// HORNER sets Y3 to the polynomial of the first six terms, at Y1.
#define HORNER \
	VMOVAPS Y7, Y3; VFMADD213PS Y8, Y1, Y3; VFMADD213PS Y9, Y1, Y3; \
	VFMADD213PS Y10, Y1, Y3; VFMADD213PS Y11, Y1, Y3; VFMADD213PS Y12, Y1, Y3

TEXT ·exp2(SB), NOSPLIT, $0-36
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSS top+24(FP), Y5
	VBROADCASTSS scale+28(FP), Y6
	LEAQ         ·exp2Terms(SB), BX
	TERMS
	XORQ         AX, AX
	VPXOR        Y0, Y0, Y0

loop:
	VMOVUPS   (DI)(AX*4), Y1
	VSUBPS    Y5, Y1, Y1
	VMULPS    Y6, Y1, Y1
	VMAXPS    Y13, Y1, Y1
	VCVTPS2DQ Y1, Y2
	VCVTDQ2PS Y2, Y3
	VSUBPS    Y3, Y1, Y1
	HORNER
	VPSLLD    $23, Y2, Y2 // the whole part joins the exponent
	VPADDD    Y2, Y3, Y3
	VMOVUPS   Y3, (DI)(AX*4)
	VADDPS    Y3, Y0, Y0
	NEXT(8)
	FOLD(VADDPS)
	VZEROUPPER
	MOVSS     X0, ret+32(FP)
	RET

TEXT ·scale(SB), NOSPLIT, $0-28
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSS by+24(FP), Y1
	XORQ         AX, AX

loop:
	VMULPS  (DI)(AX*4), Y1, Y0
	VMOVUPS Y0, (DI)(AX*4)
	NEXT(8)
	VZEROUPPER
	RET

TEXT ·gelu(SB), NOSPLIT, $0-24
	MOVQ     x_base+0(FP), DI
	MOVQ     x_len+8(FP), CX
	LEAQ     ·geluTerms(SB), BX
	TERMS
	XORQ     AX, AX
	VPXOR    Y5, Y5, Y5
	VPCMPEQD Y6, Y6, Y6
	VPSRLD   $1, Y6, Y6 // all bits but the sign

loop:
	VMOVUPS     (DI)(AX*4), Y0
	VANDPS      Y6, Y0, Y1
	HORNER
	VFMADD213PS Y13, Y1, Y3
	VMULPS      Y3, Y3, Y3
	VMULPS      Y3, Y3, Y3
	VMULPS      Y3, Y3, Y3
	VMULPS      Y3, Y3, Y3
	VDIVPS      Y3, Y1, Y1
	VMAXPS      Y5, Y0, Y0
	VFMADD231PS Y14, Y1, Y0
	VMOVUPS     Y0, (DI)(AX*4)
	NEXT(8)
	VZEROUPPER
	RET

TEXT ·dots(SB), NOSPLIT, $0-80
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), DX
	MOVQ query_base+24(FP), BX
	MOVQ query_len+32(FP), CX
	MOVQ rows_base+48(FP), SI
	MOVQ stride+72(FP), R8

row:
	XORQ  AX, AX
	VPXOR Y0, Y0, Y0
	PCALIGN $32

loop:
	PREFETCHT0 2048(SI)(AX*1)
	VPMOVSXBW  (BX)(AX*1), Y1
	VPMOVSXBW  (SI)(AX*1), Y2
	VPMADDWD   Y1, Y2, Y2
	VPADDD     Y2, Y0, Y0
	NEXT(16)
	FOLD(VPADDD)
	VMOVD      X0, (DI)
	ADDQ       $4, DI
	ADDQ       R8, SI
	DECQ       DX
	JNE        row
	VZEROUPPER
	RET
