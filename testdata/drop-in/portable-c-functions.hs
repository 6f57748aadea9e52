-- The OS threads, atomic operations and allocators of GHC's headers must link and work.
import Control.Monad
import Foreign
import System.Exit
import System.Mem

foreign import ccall safe "hand_over" handOver :: Int -> IO Int
foreign import ccall unsafe "new_filled" newFilled :: Int -> Int -> IO (StablePtr ())
foreign import ccall unsafe "filled_sum" filledSum :: StablePtr () -> IO Int
foreign import ccall unsafe "cas" cas :: Ptr Word -> Word -> Word -> IO Word
foreign import ccall unsafe "xchg" xchg :: Ptr Word -> Word -> IO Word
foreign import ccall unsafe "atomic_inc" increase :: Ptr Word -> Word -> IO Word

expect :: (Eq a, Show a) => a -> a -> IO ()
expect want got = when (got /= want) $ die (show got ++ " is not " ++ show want)

main :: IO ()
main = do
  handOver 20 >>= expect 21
  with 1 $ \p -> sequence [cas p 2 3, cas p 1 4, xchg p 5, increase p 2] >>= expect [1, 1, 4, 7]
  let shapes = [(size, alignment) | size <- [1, 100, 50000], alignment <- [0, 8, 64]]
  arrays <- mapM (uncurry newFilled) shapes
  replicateM_ 2 (performMinorGC >> performGC)
  mapM filledSum arrays >>= expect (map fst shapes)
