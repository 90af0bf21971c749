"""Operations that span several features: import, erasure, dead letters, redrive and cost estimates."""
