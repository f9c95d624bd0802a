package trace

const pageSize = 1024

// An image is a copy of the parts of the stack that have been seen.
type image map[uint64]*page

type page struct {
	data    [pageSize]byte
	written [pageSize]bool // since the frame that holds it was made
}

// each visits the pages that a range touches, with the part of each that it covers.
func (m image) each(address uint64, size int, create bool, visit func(p *page, from, to, done int)) {
	for done := 0; done < size; {
		at := address + uint64(done)
		from := int(at % pageSize)
		to := min(pageSize, from+size-done)
		p := m[at/pageSize]
		if p == nil && create {
			p = new(page)
			m[at/pageSize] = p
		}
		if p != nil {
			visit(p, from, to, done)
		}
		done += to - from
	}
}

func (m image) store(address uint64, data []byte) {
	m.each(address, len(data), true, func(p *page, from, to, done int) { copy(p.data[from:to], data[done:]) })
}

func (m image) load(address uint64, size int) []byte {
	data := make([]byte, size)
	m.each(address, size, false, func(p *page, from, to, done int) { copy(data[done:], p.data[from:to]) })
	return data
}

// maxSpan bounds the work when SP moves to another stack.
const maxSpan = 16 << 20

func (m image) setWritten(s span, written bool) {
	m.each(s.low, min(s.size(), maxSpan), written, func(p *page, from, to, _ int) {
		for i := from; i < to; i++ {
			p.written[i] = written
		}
	})
}

func (m image) anyWritten(s span) (found bool) {
	m.each(s.low, min(s.size(), maxSpan), false, func(p *page, from, to, _ int) {
		for i := from; i < to && !found; i++ {
			found = p.written[i]
		}
	})
	return found
}

// A span is the addresses from low up to high.
type span struct{ low, high uint64 }

func spanOf(address uint64, size int64) span { return span{address, address + uint64(size)} }

func (s span) size() int                 { return int(max(s.high, s.low) - s.low) }
func (s span) holds(address uint64) bool { return s.low <= address && address < s.high }
func (s span) overlaps(t span) bool      { return s.low < t.high && t.low < s.high }
func (s span) within(t span) span        { return span{max(s.low, t.low), min(s.high, t.high)} }

// A patch is bytes of the stack.
type patch struct {
	address uint64
	data    []byte
	written bool // they were changed, and not only seen for the first time
}

// differences returns the runs of after that differ from before, in whole words of 4 bytes.
func differences(address uint64, before, after []byte, written bool) (patches []patch) {
	same := func(i int) bool { return string(before[i:i+4]) == string(after[i:i+4]) }
	for i := 0; i+4 <= len(after); i += 4 {
		start := i
		for i+4 <= len(after) && !same(i) {
			i += 4
		}
		end := i
		for written && start < end && before[start] == after[start] {
			start++
		}
		for written && start < end && before[end-1] == after[end-1] {
			end--
		}
		if start < end {
			patches = append(patches, patch{address + uint64(start), append([]byte(nil), after[start:end]...), written})
		}
	}
	return patches
}
