package objfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	archiveMagic = "!<arch>\n"
	thinMagic    = "!<thin>\n"
	headerSize   = 60
)

// readArchive reads the GNU, BSD and Microsoft dialects of ar. A thin archive
// holds only the paths of its members; load reads them, and is nil otherwise.
func readArchive(data []byte, load func(path string) ([]byte, error)) ([]Object, error) {
	var (
		objects   []Object
		longNames []byte
		strangers int
	)
	for at := len(archiveMagic); at < len(data); at += at % 2 {
		name, size, err := memberHeader(data[at:])
		if err != nil {
			return nil, err
		}
		first := at == len(archiveMagic)
		at += headerSize
		table := name == "/" || name == "//" || name == "/SYM64/" || strings.HasPrefix(name, "/<")
		if load != nil && !table {
			size = 0
		}
		if size > len(data)-at {
			return nil, errTruncated
		}
		body := data[at : at+size]
		at += size
		switch {
		case name == "//":
			longNames = body
		case name == "/" && first && !indexFits(body, len(data)):
			return nil, errTruncated
		}
		if table {
			continue
		}
		if name, body, err = memberName(name, body, longNames); err != nil {
			return nil, err
		}
		if load != nil {
			if body, err = load(name); err != nil {
				return nil, err
			}
		}
		switch object, err := parseObject(body); {
		case errors.Is(err, errNotObject): // linkers pass over these too
			strangers++
		case err != nil:
			return nil, fmt.Errorf("member %q: %w", name, err)
		default:
			object.Member = name
			objects = append(objects, object)
		}
	}
	if len(objects) == 0 && strangers > 0 {
		return nil, errors.New("the archive holds no ELF, COFF or Mach-O object")
	}
	return objects, nil
}

func memberHeader(data []byte) (name string, size int, err error) {
	if len(data) < headerSize {
		return "", 0, errTruncated
	}
	size, err = strconv.Atoi(string(bytes.TrimSpace(data[48:58])))
	if err != nil || size < 0 || string(data[58:60]) != "`\n" {
		return "", 0, errors.New("a member of the archive has a malformed header")
	}
	return string(bytes.TrimRight(data[:16], " ")), size, nil
}

// indexFits reports whether each member in the symbol index is within the
// file, which is the only sign of an archive that was cut between two members.
func indexFits(index []byte, fileSize int) bool {
	if len(index) < 4 {
		return false
	}
	count, offsets := binary.BigEndian.Uint32(index), index[4:]
	for ; count > 0; count, offsets = count-1, offsets[4:] {
		if len(offsets) < 4 || int64(binary.BigEndian.Uint32(offsets)) >= int64(fileSize) {
			return false
		}
	}
	return true
}

// memberName resolves a long name: "#1/N" is the first N bytes of the body, and "/N" is at N in longNames.
func memberName(field string, body, longNames []byte) (name string, rest []byte, err error) {
	number, inBody := strings.CutPrefix(field, "#1/")
	if !inBody && !strings.HasPrefix(field, "/") {
		return strings.TrimSuffix(field, "/"), body, nil
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(number, "/"), 10, 31)
	switch {
	case err == nil && inBody && int(n) <= len(body):
		return string(bytes.TrimRight(body[:n], "\x00")), body[n:], nil
	case err == nil && !inBody && int(n) < len(longNames):
		if end := bytes.IndexAny(longNames[n:], "\n\x00"); end >= 0 {
			return strings.TrimSuffix(string(longNames[n:][:end]), "/"), body, nil
		}
	}
	return "", nil, fmt.Errorf("a member of the archive has the malformed name %q", field)
}
