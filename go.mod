module arlarena

go 1.26.0
