package epiphany

import "fmt"

// The stack lies below StackTop, and grows to at most MaxStack bytes.
const (
	StackTop = 0x7ff00000
	MaxStack = 64 << 20
)

// A region is mapped memory.
type region struct {
	base uint32
	data []byte
	code []Inst // by halfword, decoded on first use; nil until something here runs
}

// from returns the region's bytes from address on, or nil if it has no such address.
func (r *region) from(address uint32) []byte {
	if offset := address - r.base; offset < uint32(len(r.data)) {
		return r.data[offset:]
	}
	return nil
}

// forget drops the decoded instructions that overlap size bytes at address.
func (r *region) forget(address, size uint32) {
	if r.code != nil {
		offset := int(address - r.base)
		clear(r.code[max(offset/2-1, 0):min((offset+int(size)+1)/2, len(r.code))])
	}
}

func (c *CPU) mapImage(image *Image) {
	for _, s := range image.Segments {
		// GCC reads a whole aligned word or two where it needs only some of their bytes.
		base, end := s.Address&^7, (s.Address+s.Size+7)&^7
		if n := len(c.regions); n == 0 || c.regions[n-1].from(base-1) == nil {
			c.regions = append(c.regions, region{base: base})
		}
		r := &c.regions[len(c.regions)-1]
		r.data = append(r.data, make([]byte, int(end-r.base)-len(r.data))...)
		copy(r.data[s.Address-r.base:], s.Data)
	}
	c.stack.base = StackTop
}

// regionOf returns the region that holds address, or nil. It grows the stack as needed.
func (c *CPU) regionOf(address uint32) *region {
	if StackTop-MaxStack <= address && address < StackTop {
		if address < c.stack.base {
			size := uint32(16 << 10)
			for size < StackTop-address {
				size *= 4
			}
			grown := make([]byte, size)
			copy(grown[len(grown)-len(c.stack.data):], c.stack.data)
			c.stack = region{base: StackTop - size, data: grown}
		}
		return &c.stack
	}
	for i := range c.regions {
		if c.regions[i].from(address) != nil {
			return &c.regions[i]
		}
	}
	return nil
}

// memory returns size bytes at address, or nil unless all are mapped.
func (c *CPU) memory(address uint32, size int, write bool) []byte {
	r := c.regionOf(address)
	if r == nil || len(r.from(address)) < size {
		return nil
	}
	if write {
		r.forget(address, uint32(size))
	}
	return r.from(address)[:size]
}

// Read fills buf from memory.
func (c *CPU) Read(address uint32, buf []byte) error {
	if copy(buf, c.memory(address, len(buf), false)) < len(buf) {
		return unmapped(address, len(buf))
	}
	return nil
}

// Write copies buf to memory.
func (c *CPU) Write(address uint32, buf []byte) error {
	if copy(c.memory(address, len(buf), true), buf) < len(buf) {
		return unmapped(address, len(buf))
	}
	return nil
}

func unmapped(address uint32, size int) error {
	return fmt.Errorf("the %d bytes at %#x are not all mapped", size, address)
}
