-- ghc-heap decodes a snapshot with each kind of frame, after the collector has moved what it holds.
import Control.Exception
import Control.Monad
import Data.Foldable
import GHC.Conc
import GHC.Exts.Heap
import GHC.Exts.Heap.Closures
import GHC.Exts.Stack
import GHC.Stack.CloneStack
import System.IO.Unsafe
import System.Mem

{-# NOINLINE nest #-}
nest :: Int -> String -> IO a -> IO a
nest 0 _ action = action
nest n held action = nest (n - 1) held action >>= \r -> r <$ when (n < 0) (putStrLn held)

describe :: IO StackSnapshot -> IO ()
describe capture = do
  snapshot <- capture
  performMinorGC >> performMajorGC
  frames <- filter ((/= UNDERFLOW_FRAME) . tipe . info_tbl) . ssc_stack <$> decodeStack snapshot
  closures <- mapM getBoxedClosureData (concatMap toList frames)
  print (filter (/= RET_SMALL) (map (tipe . info_tbl) frames), length [() | ConstrClosure {name = ":"} <- closures] `div` 1000)

main :: IO ()
main = do
  held <- evaluate (force (show (2 ^ (40 :: Int) :: Integer)))
  describe (nest 9000 held cloneMyStack)
  describe (mask_ (cloneMyStack `catch` \e -> throwIO (e :: ArithException)))
  describe (evaluate (unsafePerformIO (nest 1 held cloneMyStack)))
  describe (atomically ((unsafeIOToSTM cloneMyStack `catchSTM` \e -> throwSTM (e :: ArithException)) `orElse` retry))
  where
    force text = length text `seq` text
