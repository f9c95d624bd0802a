package isa

func decodePPC(*builder, []byte) bool      { return false }
func decodeARM64(*builder, []byte) bool    { return false }
func decodeEpiphany(*builder, []byte) bool { return false }
