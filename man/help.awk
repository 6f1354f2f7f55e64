# Turns the text of --help into roff. With whole_page=1, it also gives the headings of a page.

function heading(title)
{
    print whole_page ? ".SH " title : ".PP"
}

# A flag ends after its value, such as FILE or npy|pb, and any other tag at two blanks.
function item(line,    tag)
{
    match(line, line ~ /^--/ ? "^--[a-z0-9-]+( [A-Z][^ ]*| [a-z]+[|][^ ]+)?" : "  ")
    tag = line ~ /^--/ ? substr(line, 1, RLENGTH) : substr(line, 1, RSTART)
    line = substr(line, length(tag) + 1)
    sub(/^ +/, "", line)
    sub(/ +$/, "", tag)
    match(tag, /^[^ ]+/)
    print ".TP"
    print bold(literal(substr(tag, 1, RLENGTH))) "\\fI" literal(substr(tag, RLENGTH + 1)) "\\fR"
    print literal(line)
}

sub(/^Usage: /, "") {
    heading("SYNOPSIS")
    print bold(literal($0))
    heading("DESCRIPTION")
    getline
    next
}

/^$/ {
    end_example()
    after_blank = 1
    next
}

/^  weft / && !in_example {
    begin_example()
}

in_example {
    print literal(substr($0, 3))
    next
}

/^  [^ ]/ {
    item(substr($0, 3))
    after_blank = 0
    next
}

{
    if (after_blank) {
        print ".PP"
    }
    after_blank = 0
    sub(/^ +/, "")
    print literal($0)
}

END {
    end_example()
}
