package controldb

import "sidenote/internal/node/internal/raw"

// A page is a node of one of sled's trees, and the changes to it since it was written whole.
type page struct {
	base  []byte
	links [][]byte
}

type pages map[uint64]page

// metaPage lists the trees' roots.
const metaPage = 0

// tree gives a tree's values by their keys, or nil if the tree was never made.
func (p pages) tree(name string) map[string][]byte {
	for meta := (raw.Cursor{Rest: p[metaPage].base}); len(meta.Rest) > 0; {
		if key, root := sized(&meta), varint(&meta); string(key) == name {
			return p.leaves(root)
		}
	}
	return nil
}

// leaves goes down to the first leaf, and from there along the leaves' chain.
func (p pages) leaves(id uint64) map[string][]byte {
	values := map[string][]byte{}
	for seen := map[uint64]bool{metaPage: true}; !seen[id]; {
		seen[id] = true
		id = p[id].read(values)
	}
	return values
}

// read adds a leaf's values, and gives the page to read next.
func (p page) read(values map[string][]byte) (next uint64) {
	c := raw.Cursor{Rest: p.base}
	next = varint(&c)
	varint(&c) // a child that is being merged
	c.Bytes(1) // whether this page is being merged
	prefixSize, low := c.Uint(1), sized(&c)
	sized(&c) // the upper bound of its keys
	prefix := string(low[:min(prefixSize, uint64(len(low)))])
	isLeaf := c.Uint(1) == 0
	var keys []string
	for n := varint(&c); n > 0 && !c.Short; n-- {
		keys = append(keys, prefix+string(sized(&c)))
	}
	if !isLeaf {
		return varint(&c)
	}
	for _, key := range keys {
		values[key] = sized(&c)
	}
	const set, remove = 0, 1
	for _, link := range p.links {
		c := raw.Cursor{Rest: link}
		switch action, key := c.Uint(1), prefix+string(sized(&c)); action {
		case set:
			values[key] = sized(&c)
		case remove:
			delete(values, key)
		}
	}
	return next
}
