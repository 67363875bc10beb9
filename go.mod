module sidenote

go 1.26
