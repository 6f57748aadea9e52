{-# LANGUAGE StaticPointers #-}
-- The static pointer table is filled before the runtime starts, and its entries are roots.
import Control.Monad
import Data.List (sort)
import GHC.Fingerprint
import GHC.StaticPtr
import System.Mem

{-# NOINLINE squares #-}
squares :: [Int]
squares = map (^ (2 :: Int)) [1 .. 1000]

main :: IO ()
main = do
  print (map (sum . deRefStaticPtr) [static squares, static [1, 2, 3]])
  replicateM_ 2 $ do
    performMajorGC
    found <- staticPtrKeys >>= mapM unsafeLookupStaticPtr
    print (sort [sum (deRefStaticPtr p :: [Int]) | Just p <- found])
  unsafeLookupStaticPtr (Fingerprint 1 2) >>= print . fmap (staticKey :: StaticPtr () -> StaticKey)
