module github.com/marketplace-index/marketplace-index

go 1.26.8
