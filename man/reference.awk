# Turns docs/configuration.md into roff, and adds the providers' keys from etc/weft.ini.

# A line of Markdown, with code in bold. A link to another page is followed by that page's name.
function inline(text,    link, roff, pieces, count, i)
{
    while (match(text, /\[[^][]+\]\([^)]+\)/)) {
        split(substr(text, RSTART + 1, RLENGTH - 2), link, /\]\(|#/)
        text = substr(text, 1, RSTART - 1) link[1] (link[2] == "" ? "" : " (" link[2] ")") \
            substr(text, RSTART + RLENGTH)
    }
    gsub(/\$sysconfdir\/weft/, "@configdir@", text)
    gsub(/\$libdir\/weft\/providers/, "@providerdir@", text)
    count = split(literal(text), pieces, "`")
    for (i = 1; i <= count; i++) {
        roff = roff (i % 2 ? pieces[i] : bold(pieces[i]))
    }
    return roff
}

# A table of keys has four columns: the key, its value, its default and its meaning.
function row(line,    cells, count)
{
    count = split(substr(line, 2, length(line) - 2), cells, / *\| */)
    sub(/^ /, "", cells[1])
    print ".TP"
    if (count == 4) {
        print inline(cells[1] " (" cells[2] (cells[3] == "" ? "" : "; default " cells[3]) ")")
    } else {
        print inline(cells[1])
    }
    sub(/ $/, "", cells[count])
    print inline(cells[count])
}

FILENAME ~ /\.ini$/ {
    if (/^;?\[/) {
        in_provider = /^\[provider /
    }
    if (!in_provider) {
        next
    }
    if (/^\[/) {
        print ".SS In " literal($0)
    } else if (sub(/^; /, "")) {
        meaning = $0
    } else if (sub(/^;/, "")) {
        print ".TP\n" bold(literal($1)) " (as in " literal($0) ")\n" literal(meaning)
    }
    next
}

/^```/ {
    if (in_example) {
        end_example()
    } else {
        begin_example()
    }
    next
}

in_example {
    print literal($0)
    next
}

/^$/ {
    after_blank = 1
    in_table = 0
    next
}

/^# / {
    print ".SH DESCRIPTION"
    next
}

sub(/^## /, "") {
    print ".SH " toupper($0)
    next
}

sub(/^### /, "") {
    gsub(/`/, "")
    print ".SS " literal($0)
    next
}

/^\|/ {
    if (in_table) {
        row($0)
    }
    in_table = in_table || /^\|-/
    next
}

/^[0-9]+\. / {
    print ".IP " $1 " 3"
    sub(/^[0-9]+\. /, "")
    after_blank = 0
}

{
    if (after_blank) {
        print ".PP"
    }
    after_blank = 0
    sub(/^ +/, "")
    print inline($0)
}
