# Writes the files beside it, which need R 4.5 and SeuratObject 5: Rscript make.R
suppressMessages(library(SeuratObject))
counts <- matrix(c(0, 1:11), 3, dimnames = list(paste0("gn", 1:3), paste0("k", 1:4)))
saveRDS(counts, "zstd.rds", compress = "zstd")

cells <- data.frame(arm = c("c", "t", "c", "t"), row.names = colnames(counts))
whole <- CreateSeuratObject(as.sparse(counts), meta.data = cells)
LayerData(whole, "data") <- as.sparse(log1p(counts))
whole[["RNA"]][["symbol"]] <- setNames(c("SA", "SB", "SC"), rownames(counts))
embedding <- matrix(1:8 / 4, 4, dimnames = list(colnames(counts), c("umap_1", "umap_2")))
whole[["umap"]] <- CreateDimReducObject(embedding, key = "umap_", assay = "RNA")
Idents(whole) <- "arm"
saveRDS(whole, "seurat5.rds")

parts <- whole
parts[["RNA"]] <- split(parts[["RNA"]], parts$arm)
saveRDS(parts, "seurat5_split.rds")

merged <- merge(CreateSeuratObject(as.sparse(counts[3:2, 1:2])), CreateSeuratObject(as.sparse(counts[, 3:4])))
saveRDS(merged, "seurat5_merged.rds")
