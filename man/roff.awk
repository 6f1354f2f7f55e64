# What the converters share.

# Text that roff shows as it is, so that it can be searched for and pasted.
function literal(text)
{
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/\^/, "\\(ha", text)
    gsub(/~/, "\\(ti", text)
    return (text ~ /^\./ ? "\\&" : "") text
}

function bold(roff)
{
    return "\\fB" roff "\\fR"
}

function begin_example()
{
    print ".PP\n.RS 2\n.EX"
    in_example = 1
}

function end_example()
{
    if (in_example) {
        print ".EE\n.RE"
    }
    in_example = 0
}
