package abi

// Prefetch starts to fetch c into the cache. It may be any address.
//
//go:noescape
func Prefetch(c Closure)
