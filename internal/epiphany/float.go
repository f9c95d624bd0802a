package epiphany

import "math"

// The bits of CONFIG.
const (
	configTruncate = 1 << 0  // round toward zero, not to nearest
	configInteger  = 1 << 19 // fadd to fmsub work on integers
)

func (c *CPU) floatingPoint(in *Inst) {
	d, n, m := c.R[in.Rd], c.R[in.Rn], c.R[in.Rm]
	truncate := c.special[Config]&configTruncate != 0
	var result uint32
	significant := ^uint32(0) // the bits of a result that make it other than zero
	switch {
	case in.Op == Fix:
		result = fix(widen(n), truncate)
	case in.Op <= Fmsub && c.special[Config]&configInteger != 0:
		result = [...]uint32{n + m, n - m, n * m, d + n*m, d - n*m}[in.Op-Fadd]
	default:
		a, b := addends(in.Op, d, n, m)
		result, significant = roundSum(a, b, truncate), significant>>1
	}
	c.R[in.Rd] = result
	c.flags = c.flags&^floatFlags | bit(result&significant == 0)*flagBZ | result>>31*flagBN
}

func widen(single uint32) float64 { return float64(math.Float32frombits(single)) }

// addends gives two doubles whose exact sum is the exact result. A double
// holds the product of two singles without rounding.
func addends(op Op, d, n, m uint32) (a, b float64) {
	nothing := math.Copysign(0, -1) // adding +0 would lose the sign of -0
	switch op {
	case Fadd:
		return widen(n), widen(m)
	case Fsub:
		return widen(n), -widen(m)
	case Fmul:
		return widen(n) * widen(m), nothing
	case Fmadd:
		return widen(d), widen(n) * widen(m)
	case Fmsub:
		return widen(d), -widen(n) * widen(m)
	case Float:
		return float64(int32(n)), nothing
	default:
		return math.Abs(widen(n)), nothing
	}
}

// roundSum rounds a + b to a single, once.
func roundSum(a, b float64, truncate bool) uint32 {
	sum := a + b
	// Knuth's two-sum finds what the addition lost. Making an inexact sum odd
	// keeps that knowledge for the second rounding.
	part := sum - a
	if lost := (a - (sum - part)) + (b - part); math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	single := float32(sum)
	if truncate && math.Abs(float64(single)) > math.Abs(sum) {
		single = math.Nextafter32(single, 0)
	}
	return math.Float32bits(single)
}

// fix converts to the nearest integer that a register holds.
func fix(x float64, truncate bool) uint32 {
	if math.IsNaN(x) {
		return math.MaxUint32
	}
	if !truncate {
		x = math.RoundToEven(x)
	}
	return uint32(int32(min(max(x, math.MinInt32), math.MaxInt32)))
}
