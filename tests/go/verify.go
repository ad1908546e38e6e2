// Checks a log or a register with Go's own implementation of signed notes, tiles and proofs.
//
//	verify LOG_URL VERIFIER_KEY RECEIPT_FILE
package main

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const height = 8

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// remote is the URL of a log.
type remote string

func (r remote) get(path string) []byte {
	response := must(http.Get(string(r) + "/" + path))
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		log.Fatalf("%s: %s", path, response.Status)
	}
	return must(io.ReadAll(response.Body))
}

// tile fetches a tile by its C2SP path, which lacks the height and calls the data "entries".
func (r remote) tile(t tlog.Tile) []byte {
	return r.get(strings.NewReplacer("tile/8/data/", "tile/entries/", "tile/8/", "tile/").Replace(t.Path()))
}

func (r remote) Height() int                     { return height }
func (r remote) SaveTiles([]tlog.Tile, [][]byte) {}

func (r remote) ReadTiles(tiles []tlog.Tile) (data [][]byte, _ error) {
	for _, t := range tiles {
		data = append(data, r.tile(t))
	}
	return data, nil
}

func open(checkpoint string, key note.Verifier) tlog.Tree {
	lines := strings.Split(must(note.Open([]byte(checkpoint), note.VerifierList(key))).Text, "\n")
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

func main() {
	r, key := remote(os.Args[1]), must(note.NewVerifier(os.Args[2]))
	tree := open(string(r.get("checkpoint")), key)
	hashes := tlog.TileHashReader(tree, r)

	var leaves []tlog.Hash
	for n := int64(0); n<<height < tree.N; n++ {
		width := tree.N - n<<height
		if width > 1<<height {
			width = 1 << height
		}
		for bundle := r.tile(tlog.Tile{H: height, L: -1, N: n, W: int(width)}); len(bundle) > 0; {
			end := 2 + int(binary.BigEndian.Uint16(bundle))
			leaves, bundle = append(leaves, tlog.RecordHash(bundle[2:end])), bundle[end:]
		}
	}
	for index, leaf := range leaves {
		check(tlog.CheckRecord(must(tlog.ProveRecord(tree.N, int64(index), hashes)), tree.N, tree.Hash, int64(index), leaf))
	}

	head, checkpoint, _ := strings.Cut(string(must(os.ReadFile(os.Args[3]))), "\n\n")
	lines, earlier := strings.Split(head, "\n"), open(checkpoint, key)
	var extra []byte
	if strings.HasPrefix(lines[1], "extra ") {
		extra, lines = must(base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra "))), lines[1:]
	}
	index := must(strconv.ParseInt(strings.TrimPrefix(lines[1], "index "), 10, 64))
	var proof tlog.RecordProof
	for _, line := range lines[2:] {
		proof = append(proof, must(tlog.ParseHash(line)))
	}
	if extra != nil && tlog.RecordHash(extra) != leaves[index] {
		log.Fatal("the receipt holds another entry than the log")
	}
	check(tlog.CheckRecord(proof, earlier.N, earlier.Hash, index, leaves[index]))
	check(tlog.CheckTree(must(tlog.ProveTree(tree.N, earlier.N, hashes)), tree.N, tree.Hash, earlier.N, earlier.Hash))
	fmt.Printf("%d entries, and the receipt for entry %d\n", len(leaves), index)
}
