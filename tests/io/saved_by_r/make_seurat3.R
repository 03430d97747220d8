# Writes seurat3.rds, which needs Seurat 3.1: Rscript make_seurat3.R
suppressMessages(library(Seurat))
counts <- matrix(c(0, 1:11), 3, dimnames = list(paste0("gn", 1:3), paste0("k", 1:4)))
object <- CreateSeuratObject(counts, meta.data = data.frame(arm = c("c", "t", "c", "t"), row.names = colnames(counts)))
object <- SetAssayData(object, "data", as.sparse(log1p(counts)))
object[["RNA"]][["symbol"]] <- c("SA", "SB", "SC")
embedding <- matrix(1:8 / 4, 4, dimnames = list(colnames(counts), c("umap_1", "umap_2")))
object[["umap"]] <- CreateDimReducObject(embedding, key = "umap_", assay = "RNA")
Idents(object) <- "arm"
saveRDS(object, "seurat3.rds")
