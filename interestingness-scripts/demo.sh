#!/bin/sh
# A pretend compiler bug: it "crashes" on any module that has both a matrix transpose and a
# bit-field extraction. corpus/demo.frag has one of each. Needs only od and awk.
set -u

for candidate; do :; done
: "${candidate:?usage: demo.sh CANDIDATE}"

od -An -v -tu1 <"$candidate" | awk '
    # The low or high 16 bits of the word that starts at byte "at".
    function low(at) { return big_endian ? byte[at + 2] * 256 + byte[at + 3] : byte[at + 1] * 256 + byte[at] }
    function high(at) { return big_endian ? byte[at] * 256 + byte[at + 1] : byte[at + 3] * 256 + byte[at + 2] }
    function boring(why) { print why; exit 1 }

    { for (i = 1; i <= NF; i++) byte[size++] = $i }

    END {
        OpTranspose = 84; OpBitFieldUExtract = 203

        # The header is five words, and starts with 0x07230203.
        big_endian = byte[0] == 7
        if (size < 20 || high(0) != 1827 || low(0) != 515) boring("not a SPIR-V binary")

        # An instruction starts with its length in words (high) and its opcode (low).
        for (at = 20; at < size; at += 4 * high(at)) {
            if (high(at) == 0 || at + 4 * high(at) > size) boring("malformed instruction")
            seen[low(at)] = 1
        }

        if (!(OpTranspose in seen && OpBitFieldUExtract in seen)) boring("compiled without trouble")
        print "pretend crash: OpTranspose together with OpBitFieldUExtract"
    }'
