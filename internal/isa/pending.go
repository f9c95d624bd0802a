package isa

func decodeEpiphany(*builder, []byte) bool { return false }
