module github.com/spindle-rts/spindle

go 1.26
