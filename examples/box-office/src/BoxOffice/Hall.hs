module BoxOffice.Hall (seatsIn) where

import Language.Haskell.TH

-- | The seat numbers of a hall with this many rows of this width, as a literal list.
seatsIn :: Integer -> Integer -> Q Exp
seatsIn rows width = listE [litE (integerL (100 * row + seat)) | row <- [1 .. rows], seat <- [1 .. width]]
