#include "textflag.h"

// Twenty-four independent sums keep four units busy through a latency of up to six cycles.
#define EACH(F) \
	F(V0); F(V1); F(V2); F(V3); F(V4); F(V5); F(V6); F(V7); \
	F(V8); F(V9); F(V10); F(V11); F(V12); F(V13); F(V14); F(V15); \
	F(V16); F(V17); F(V18); F(V19); F(V20); F(V21); F(V22); F(V23)
#define ZERO(V) VEOR V.B16, V.B16, V.B16
#define FMA(V) VFMLA V24.S4, V24.S4, V.S4

// func fmaNEON(turns int)
TEXT ·fmaNEON(SB), NOSPLIT, $0-8
	MOVD turns+0(FP), R0
	ZERO(V24)
	EACH(ZERO)

loop:
	EACH(FMA)
	SUBS $1, R0
	BNE  loop
	RET
