//go:build !purego

#include "textflag.h"

// The type routines, in kernel.go, says what each function does.

// Go's assembler lacks these instructions. They take register numbers, with the
// destination last, and work on four 32-bit lanes.
#define ENCODE(code, m, n, d) WORD $(code | (m)<<16 | (n)<<5 | (d))
#define FADD4(m, n, d) ENCODE(0x4e20d400, m, n, d)
#define FSUB4(m, n, d) ENCODE(0x4ea0d400, m, n, d) // n - m
#define FMUL4(m, n, d) ENCODE(0x6e20dc00, m, n, d)
#define FDIV4(m, n, d) ENCODE(0x6e20fc00, m, n, d) // n / m
#define FMAX4(m, n, d) ENCODE(0x4e20f400, m, n, d)
#define FMLA4(m, n, d) ENCODE(0x4e20cc00, m, n, d) // d + n * m
#define FADDP4(m, n, d) ENCODE(0x6e20d400, m, n, d)
#define FMAXV4(n, d) ENCODE(0x6e30f800, 0, n, d)
#define FABS4(n, d) ENCODE(0x4ea0f800, 0, n, d)
#define SCVTF4(n, d) ENCODE(0x4e21d800, 0, n, d)
#define FCVTNS4(n, d) ENCODE(0x4e21a800, 0, n, d)

// These change the width. A name that ends in 2 uses the upper half.
#define SQXTN(n, d) ENCODE(0x0e614800, 0, n, d)
#define SQXTN2(n, d) ENCODE(0x4e614800, 0, n, d)
#define SMULL8(m, n, d) ENCODE(0x0e20c000, m, n, d)
#define SMULL82(m, n, d) ENCODE(0x4e20c000, m, n, d)
#define SADALP(n, d) ENCODE(0x4e606800, 0, n, d)

// These multiply by 16-bit lane i of m, which must be below 16.
#define SMLAL_LANE(m, i, n, d) ENCODE(0x0f402000 | ((i)&3)<<20 | ((i)>>2)<<11, m, n, d)
#define SMLAL2_LANE(m, i, n, d) ENCODE(0x4f402000 | ((i)&3)<<20 | ((i)>>2)<<11, m, n, d)

#define CLEAR(v) VEOR v.B16, v.B16, v.B16
#define CLEAR4(a, b, c, d) CLEAR(a); CLEAR(b); CLEAR(c); CLEAR(d)

// A tile lives in V16 to V31, four registers to a row.
#define CLEAR_TILE \
	CLEAR4(V16, V17, V18, V19); CLEAR4(V20, V21, V22, V23); \
	CLEAR4(V24, V25, V26, V27); CLEAR4(V28, V29, V30, V31)

// STORE_TILE writes to R0, with rows R1 numbers apart.
#define STORE_TILE \
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R0); ADD R1<<2, R0; \
	VST1 [V20.S4, V21.S4, V22.S4, V23.S4], (R0); ADD R1<<2, R0; \
	VST1 [V24.S4, V25.S4, V26.S4, V27.S4], (R0); ADD R1<<2, R0; \
	VST1 [V28.S4, V29.S4, V30.S4, V31.S4], (R0)

// FOUR_ROWS points R1 to R3 at the rows after R0, which lie R4 bytes apart.
#define FOUR_ROWS ADD R4, R0, R1; ADD R4, R1, R2; ADD R4, R2, R3

// NEXT counts R7 down, and repeats until it reaches zero.
#define NEXT(step) SUBS $step, R7; BNE loop

#define SUM_LANES FADDP4(0, 0, 0); FADDP4(0, 0, 0)

#define INT_ROW(row, i, left, right, d) \
	SMLAL_LANE(row, i, left, d); SMLAL2_LANE(row, i, left, d+1); \
	SMLAL_LANE(row, i, right, d+2); SMLAL2_LANE(row, i, right, d+3)

#define INT_INPUT(i, left, right) \
	INT_ROW(0, i, left, right, 16); INT_ROW(1, i, left, right, 20); \
	INT_ROW(2, i, left, right, 24); INT_ROW(3, i, left, right, 28)

// The loads separate the weights of a pair's two inputs.
#define INT_PAIR(i) \
	VLD2.P 32(R5), [V4.H8, V5.H8]; VLD2.P 32(R5), [V6.H8, V7.H8]; \
	INT_INPUT(2*i, 4, 6); INT_INPUT(2*i+1, 5, 7)

#define SCALE(c, d) SCVTF4(d, d); FMUL4(8, d, d); FMUL4(c, d, d); FADD4(4+c, d, d)
#define SCALE_ROW(d) VLD1R.P 4(R0), [V8.S4]; SCALE(0, d); SCALE(1, d+1); SCALE(2, d+2); SCALE(3, d+3)

TEXT ·intTile(SB), NOSPLIT, $0-176
	MOVD rows_base+32(FP), R0
	MOVD rows_len+40(FP), R7
	LSR  $1, R7, R4
	FOUR_ROWS
	MOVD panel_base+56(FP), R5
	CLEAR_TILE

loop:
	VLD1.P 16(R0), [V0.H8]
	VLD1.P 16(R1), [V1.H8]
	VLD1.P 16(R2), [V2.H8]
	VLD1.P 16(R3), [V3.H8]
	INT_PAIR(0)
	INT_PAIR(1)
	INT_PAIR(2)
	INT_PAIR(3)
	NEXT(32)

	MOVD columnScales_base+128(FP), R0
	VLD1 (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	MOVD bias_base+152(FP), R0
	VLD1 (R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	MOVD rowScales_base+104(FP), R0
	SCALE_ROW(16)
	SCALE_ROW(20)
	SCALE_ROW(24)
	SCALE_ROW(28)
	MOVD out_base+0(FP), R0
	MOVD stride+24(FP), R1
	STORE_TILE
	RET

#define FLOAT_ROW(row, d) \
	VLD1R.P 4(row), [V4.S4]; FMLA4(0, 4, d); FMLA4(1, 4, d+1); FMLA4(2, 4, d+2); FMLA4(3, 4, d+3)

TEXT ·floatTile(SB), NOSPLIT, $0-104
	MOVD a_base+32(FP), R0
	MOVD aStride+56(FP), R4
	LSL  $2, R4
	FOUR_ROWS
	MOVD bs_base+64(FP), R5
	MOVD bStride+88(FP), R6
	MOVD depth+96(FP), R7
	CLEAR_TILE

loop:
	VLD1 (R5), [V0.S4, V1.S4, V2.S4, V3.S4]
	ADD  R6<<2, R5
	FLOAT_ROW(R0, 16)
	FLOAT_ROW(R1, 20)
	FLOAT_ROW(R2, 24)
	FLOAT_ROW(R3, 28)
	NEXT(1)

	MOVD out_base+0(FP), R0
	MOVD outStride+24(FP), R1
	STORE_TILE
	RET

TEXT ·add(SB), NOSPLIT, $0-52
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R7
	MOVD y_base+24(FP), R1
	CLEAR(V0)

loop:
	VLD1   (R0), [V1.S4]
	VLD1.P 16(R1), [V2.S4]
	FADD4(2, 1, 1)
	VST1.P [V1.S4], 16(R0)
	FADD4(1, 0, 0)
	NEXT(4)
	SUM_LANES
	FMOVS  F0, ret+48(FP)
	RET

TEXT ·squares(SB), NOSPLIT, $0-36
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R7
	FMOVS mean+24(FP), F4
	VDUP  V4.S[0], V4.S4
	CLEAR(V0)
	CLEAR(V1)

loop:
	VLD1.P 32(R0), [V2.S4, V3.S4]
	FSUB4(4, 2, 2)
	FSUB4(4, 3, 3)
	FMLA4(2, 2, 0)
	FMLA4(3, 3, 1)
	NEXT(8)
	FADD4(1, 0, 0)
	SUM_LANES
	FMOVS  F0, ret+32(FP)
	RET

TEXT ·affine(SB), NOSPLIT, $0-80
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R7
	MOVD  gain_base+24(FP), R1
	MOVD  bias_base+48(FP), R2
	FMOVS mean+72(FP), F4
	FMOVS scale+76(FP), F5
	VDUP  V4.S[0], V4.S4
	VDUP  V5.S[0], V5.S4

loop:
	VLD1   (R0), [V0.S4]
	VLD1.P 16(R1), [V1.S4]
	VLD1.P 16(R2), [V2.S4]
	FSUB4(4, 0, 0)
	FMUL4(5, 0, 0)
	FMLA4(1, 0, 2)
	VST1.P [V2.S4], 16(R0)
	NEXT(4)
	RET

TEXT ·round(SB), NOSPLIT, $0-52
	MOVD  out_base+0(FP), R0
	MOVD  x_base+24(FP), R1
	MOVD  x_len+32(FP), R7
	FMOVS scale+48(FP), F4
	VDUP  V4.S[0], V4.S4

loop:
	VLD1.P 32(R1), [V0.S4, V1.S4]
	FMUL4(4, 0, 0)
	FMUL4(4, 1, 1)
	FCVTNS4(0, 0)
	FCVTNS4(1, 1)
	SQXTN(0, 2)
	SQXTN2(1, 2)
	VST1.P [V2.H8], 16(R0)
	NEXT(8)
	RET

TEXT ·largest(SB), NOSPLIT, $0-28
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R7
	VLD1 (R0), [V0.S4]

loop:
	VLD1.P 16(R0), [V1.S4]
	FMAX4(1, 0, 0)
	NEXT(4)
	FMAXV4(0, 0)
	FMOVS  F0, ret+24(FP)
	RET

// TERMS spreads the eight numbers at R1 over V16 to V23.
#define TERMS \
	VLD4R.P 16(R1), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	VLD4R (R1), [V20.S4, V21.S4, V22.S4, V23.S4]

// HORNER sets V3 to the polynomial of the first six terms, at V1.
#define TERM(term) FMUL4(1, 3, 3); FADD4(term, 3, 3)
#define HORNER VMOV V16.B16, V3.B16; TERM(17); TERM(18); TERM(19); TERM(20); TERM(21)

TEXT ·exp2(SB), NOSPLIT, $0-36
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R7
	FMOVS top+24(FP), F4
	FMOVS scale+28(FP), F5
	VDUP  V4.S[0], V4.S4
	VDUP  V5.S[0], V5.S4
	MOVD  $·exp2Terms(SB), R1
	TERMS
	CLEAR(V0)

loop:
	VLD1   (R0), [V1.S4]
	FSUB4(4, 1, 1)
	FMUL4(5, 1, 1)
	FMAX4(22, 1, 1)
	FCVTNS4(1, 2)
	SCVTF4(2, 3)
	FSUB4(3, 1, 1)
	HORNER
	VSHL   $23, V2.S4, V2.S4 // the whole part joins the exponent
	VADD   V2.S4, V3.S4, V3.S4
	VST1.P [V3.S4], 16(R0)
	FADD4(3, 0, 0)
	NEXT(4)
	SUM_LANES
	FMOVS  F0, ret+32(FP)
	RET

TEXT ·scale(SB), NOSPLIT, $0-28
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R7
	FMOVS by+24(FP), F4
	VDUP  V4.S[0], V4.S4

loop:
	VLD1   (R0), [V0.S4]
	FMUL4(4, 0, 0)
	VST1.P [V0.S4], 16(R0)
	NEXT(4)
	RET

TEXT ·gelu(SB), NOSPLIT, $0-24
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R7
	MOVD $·geluTerms(SB), R1
	TERMS
	CLEAR(V4)

loop:
	VLD1   (R0), [V0.S4]
	FABS4(0, 1)
	HORNER
	TERM(22)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FDIV4(3, 1, 1)
	FMAX4(4, 0, 0)
	FMLA4(23, 1, 0)
	VST1.P [V0.S4], 16(R0)
	NEXT(4)
	RET

TEXT ·dots(SB), NOSPLIT, $0-80
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD rows_base+48(FP), R2
	MOVD stride+72(FP), R3

row:
	MOVD query_base+24(FP), R4
	MOVD query_len+32(FP), R7
	MOVD R2, R5
	CLEAR(V0)
	CLEAR(V1)

loop:
	VLD1.P  16(R4), [V2.B16]
	VLD1.P  16(R5), [V3.B16]
	SMULL8(2, 3, 4)
	SMULL82(2, 3, 5)
	SADALP(4, 0)
	SADALP(5, 1)
	NEXT(16)
	VADD    V1.S4, V0.S4, V0.S4
	VADDV   V0.S4, V0
	FMOVS.P F0, 4(R0)
	ADD     R3, R2
	SUBS    $1, R1
	BNE     row
	RET
